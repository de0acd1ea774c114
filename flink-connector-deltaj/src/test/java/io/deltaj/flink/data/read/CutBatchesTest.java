package io.deltaj.flink.data.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Batches that end early, at a page's end or at their size limit, keep every row in its place. */
class CutBatchesTest {
    private static final int ROWS = 1500;
    private static final String LONG = "x".repeat(100_000);
    private static final IntPredicate DELETED = id -> id % 7 == 0 || (id > 300 && id < 700);

    @TempDir Path folder;

    private static int length(int id) {
        return id % 5 == 0 ? LONG.length() : id % 5;
    }

    private static Row row(int id) {
        Row[] items =
                IntStream.range(0, id % 4)
                        .mapToObj(n -> Row.of(id + n, LONG.substring(0, length(id + n))))
                        .toArray(Row[]::new);
        return Row.of(id, id % 3 == 0 ? null : LONG.substring(0, length(id)), items, "p");
    }

    @Test
    void deletedRowsStayOutAndIndexesHoldFromAnyPosition() {
        Table table =
                TestTables.create(
                        folder,
                        "id INT, text STRING, items ARRAY<ROW<n INT, s STRING>>, part STRING",
                        TestTables.DELETION_VECTORS,
                        "part");
        table.append(IntStream.range(0, ROWS).mapToObj(CutBatchesTest::row).toList());
        table.delete(row -> DELETED.test(row.getFieldAs(0)));
        assertThat(table.files()).hasSize(1);
        FileSlice file = FileSlice.of(table.files().get(0));

        for (int first : new int[] {0, 333, 1001}) {
            List<Integer> ids = new ArrayList<>();
            List<RowBatch> batches = table.batches(table.readPlan(), file, first);
            for (RowBatch batch : batches) {
                for (int i = 0; i < batch.size(); i++) {
                    int id = Math.toIntExact(batch.rowIndex(i));
                    checkRow(batch.row(i), id);
                    ids.add(id);
                }
            }

            assertThat(batches).hasSizeGreaterThan(3);
            assertThat(ids)
                    .isEqualTo(
                            IntStream.range(first, ROWS).filter(DELETED.negate()).boxed().toList());
        }
    }

    private static void checkRow(RowData row, int id) {
        assertThat(row.getInt(0)).isEqualTo(id);
        assertThat(row.isNullAt(1) ? -1 : row.getString(1).toBytes().length)
                .isEqualTo(id % 3 == 0 ? -1 : length(id));
        ArrayData items = row.getArray(2);
        assertThat(items.size()).isEqualTo(id % 4);
        for (int n = 0; n < items.size(); n++) {
            assertThat(items.getRow(n, 2).getInt(0)).isEqualTo(id + n);
            assertThat(items.getRow(n, 2).getString(1).toBytes().length).isEqualTo(length(id + n));
        }
        assertThat(row.getString(3)).hasToString("p");
    }
}
