package io.deltaj.flink.data.read;

import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.AlterTable;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

class DataFileReaderTest {
    @TempDir Path dir;

    @Test
    void columnsMatchByNameInAnyOrderAndCaseAtAnyDepth() {
        Table table =
                TestTables.create(
                        dir,
                        "id INT, city STRING, stops ARRAY<ROW<name STRING, km FLOAT, n INT>>",
                        Map.of("delta.columnMapping.mode", "id"),
                        "city");
        table.append(Row.of(1, "Oslo", new Row[] {Row.of("a", 1.5f, 7), null}));

        assertThat(
                        table.rows(
                                plan(
                                        table,
                                        "STOPS ARRAY<ROW<N BIGINT, Km DOUBLE>>, City VARCHAR(2), ID"
                                                + " INT")))
                .containsExactly(Row.of(new Row[] {Row.of(7L, 1.5), null}, "Oslo", 1));
    }

    @Test
    void widerTypesAndFewerDigitsOfTimeCanBeDeclared() {
        Table table = TestTables.create(dir, "n INT, d DATE, t TIMESTAMP_LTZ(6), p SMALLINT", "p");
        LocalDate day = LocalDate.of(2025, 1, 31);
        table.append(Row.of(5, day, Instant.parse("1969-12-31T23:59:59.999900Z"), (short) 3));

        assertThat(
                        table.rows(
                                plan(
                                        table,
                                        "n DECIMAL(22,2), d TIMESTAMP(9), t TIMESTAMP_LTZ(3), p"
                                                + " BIGINT")))
                .containsExactly(
                        Row.of(
                                new BigDecimal("5.00"),
                                day.atStartOfDay(),
                                Instant.parse("1969-12-31T23:59:59.999Z"),
                                3L));
    }

    @Test
    void aMismatchNamesTableColumnBothTypesAndTheRemedy() {
        Table table = TestTables.create(dir, "id BIGINT, s ROW<at_ TIMESTAMP_LTZ(6)>");

        assertThatThrownBy(() -> plan(table, "id INT"))
                .hasMessageContainingAll(
                        table.path(), "`id`", "long", "as INT", "Declare it as BIGINT");
        assertThatThrownBy(() -> plan(table, "s ROW<at_ TIMESTAMP(6)>"))
                .hasMessageContainingAll("`s.at_`", "Declare it as TIMESTAMP_LTZ(6)");
        assertThatThrownBy(() -> plan(table, "s TIME"))
                .hasMessageContaining("cannot be read as TIME");
        assertThatThrownBy(() -> plan(table, "s ROW<att INT>"))
                .hasMessageContaining("no column `s.att`. Did you mean `s.at_`?");
    }

    @Test
    void nestedFieldsAreProjectedAndNullWhereTheirParentIs() {
        Table table = TestTables.create(dir, "s ROW<a INT NOT NULL, b INT>");
        table.append(Row.of(Row.of(1, 2)), Row.of((Object) null));
        ReadPlan plan =
                ReadPlan.of(
                        table.log().root(),
                        table.snapshot().getMetadata(),
                        List.of(
                                ReadColumn.of("s_b", List.of("s", "b"), new IntType()),
                                ReadColumn.of("s_a", List.of("S", "A"), new IntType()),
                                ReadColumn.of("s", List.of("s"), table.rowType().getTypeAt(0))));

        assertThat(table.rows(plan))
                .containsExactly(Row.of(2, 1, Row.of(1, 2)), Row.of(null, null, null));
        assertThat(table.rows(plan.withFilter(Expressions.parse("s.a = 1 AND s.b = 2"))))
                .hasSize(2);
        assertThat(table.rows(plan.withFilter(Expressions.parse("s.a = 2")))).isEmpty();
    }

    @Test
    void aNullInAColumnDeclaredNotNullFailsUnlessTheRowIsDeleted() {
        Table table =
                TestTables.create(
                        dir, "id INT, a ARRAY<INT>, p INT", TestTables.DELETION_VECTORS, "p");
        table.append(Row.of(null, new Integer[] {1, null}, null), Row.of(1, new Integer[0], null));

        assertThatThrownBy(() -> table.rows(plan(table, "id INT NOT NULL")))
                .hasMessageContainingAll(table.path(), "null in column `id`");
        assertThatThrownBy(() -> table.rows(plan(table, "a ARRAY<INT NOT NULL>")))
                .hasMessageContaining("`a.element`");
        assertThatThrownBy(() -> table.rows(plan(table, "p INT NOT NULL")))
                .hasMessageContaining("`p`");

        table.delete(row -> row.getField(0) == null);
        assertThat(table.rows(plan(table, "id INT NOT NULL"))).containsExactly(Row.of(1));
    }

    @Test
    void rowsStayAsTheyWereAfterLaterBatchesAndTheEndOfTheFile() throws IOException {
        Table table = numbers(20_000);

        List<RowData> rows = table.read(table.readPlan(), table.files());

        assertThat(rows)
                .hasSize(20_000)
                .allMatch(r -> r.getString(1).toString().equals(text(r.getInt(0))));
        assertThat(rows.get(3)).hasToString("+I(3," + text(3) + ")");
    }

    @Test
    void readingResumesAtAnyRowAndRangesTileTheFile() throws IOException {
        Table table = numbers(20_000);
        table.delete(
                row ->
                        row.<Integer>getFieldAs(0) % 3 == 0
                                || row.<Integer>getFieldAs(0) / 5000 == 1);
        FileSlice slice = FileSlice.of(table.files().get(0));
        List<Integer> live =
                IntStream.range(0, 20_000)
                        .filter(i -> i % 3 != 0 && i / 5000 != 1)
                        .boxed()
                        .toList();

        for (int first : new int[] {0, 1, 2048, 7000, 19_999, 20_000}) {
            assertThat(ids(table, slice, first))
                    .isEqualTo(live.stream().filter(i -> i >= first).toList());
        }
        long half = slice.length() / 2;
        List<Integer> tiled = new ArrayList<>(ids(table, slice.withRange(0, half), 0));
        assertThat(tiled).isNotEmpty().isNotEqualTo(live);
        tiled.addAll(ids(table, slice.withRange(half, slice.length()), 0));
        assertThat(tiled).isEqualTo(live);
    }

    @Test
    void theDifferenceOfTwoVectorsIsWhatTheSecondDeleteRemoved() throws IOException {
        Table table = numbers(10_000);
        table.delete(row -> row.<Integer>getFieldAs(0) % 4000 == 1);
        AddFile before = table.files().get(0);
        table.delete(row -> row.<Integer>getFieldAs(0) % 2000 == 1);
        AddFile after = table.files().get(0);
        FileSlice deleted =
                FileSlice.of(after).withRows(after.deletionVector(), before.deletionVector());

        assertThat(ids(table, deleted, 0)).containsExactly(2001, 6001);
        assertThat(ids(table, deleted, 2002)).containsExactly(6001);
        assertThat(ids(table, deleted, 6002)).isEmpty();
        assertThat(ids(table, deleted.withRows(before.deletionVector(), after.deletionVector()), 0))
                .isEmpty();

        DataOutputSerializer out = new DataOutputSerializer(16);
        FileSlice full = deleted.withRange(3, 9).withCommit(4, 5).withChangeType(ChangeType.DELETE);
        FileSlice.write(out, full);
        assertThat(FileSlice.read(new DataInputDeserializer(out.getCopyOfBuffer())))
                .isEqualTo(full);
    }

    @Test
    void aFilterSkipsRowGroupsButNeverAMatchOfAWidenedColumn() throws IOException {
        Table table = numbers(20_000);

        assertThat(table.rows(plan(table, "id INT").withFilter(Expressions.parse("id = 15000"))))
                .contains(Row.of(15_000))
                .hasSizeLessThan(10_000);
        assertThat(
                        table.rows(
                                plan(table, "id DECIMAL(14,2)")
                                        .withFilter(Expressions.parse("id = 15000"))))
                .contains(Row.of(new BigDecimal("15000.00")));
    }

    @Test
    void filesWrittenBeforeAWideningAreReadInTheNewType() {
        Table table = TestTables.create(dir, "n INT", Map.of("delta.enableTypeWidening", "true"));
        table.append(Row.of(1));
        new AlterTable(table.log()).changeType(List.of("n"), PrimitiveType.LONG).commit();
        table.append(Row.of(1L << 40));

        assertThat(table.rows()).containsExactlyInAnyOrder(Row.of(1L), Row.of(1L << 40));
    }

    @Test
    void metadataColumnsDescribeEachRowOfAChangeFile() throws IOException {
        Table table =
                TestTables.create(
                        dir, "id INT, p STRING", Map.of("delta.columnMapping.mode", "id"), "p");
        AddCdcFile file;
        try (ChangeWriter writer =
                ChangeWriter.open(
                        table.log().storage(),
                        table.writePlan(table.rowType()),
                        WriterResources.standalone())) {
            for (ChangeType type : ChangeType.values()) {
                writer.write(GenericRowData.of(7, StringData.fromString("a")), type);
            }
            file = writer.flush().get(0);
        }
        ReadPlan plan = table.readPlan().withMetadataColumns(MetadataColumn.declarable());
        FileSlice slice = FileSlice.of(file).withCommit(9, 1234);

        assertThat(file.path()).startsWith("_change_data/");
        assertThat(TestTables.toExternal(plan.producedType(), table.read(plan, slice)).get(2))
                .isEqualTo(
                        Row.of(
                                7,
                                "a",
                                9L,
                                Instant.ofEpochMilli(1234),
                                "update_postimage",
                                dir.resolve(file.path()).toString(),
                                2L));
        RowBatch batch = table.batches(plan, slice, 0).get(0);
        assertThat(IntStream.range(0, batch.size()).mapToObj(batch::changeType))
                .containsExactly(ChangeType.values());
    }

    @Test
    void aStoredRowIdOverridesTheDefaultOne() throws IOException {
        Table table = TestTables.create(dir, "id INT", Map.of("delta.enableRowTracking", "true"));
        table.append(Row.of(0));
        try (TableWriter writer =
                TableWriter.open(
                        table.log().storage(),
                        WritePlan.ofUpdatedRows(
                                table.writePlan(table.rowType()).files(),
                                table.rowType(),
                                List.of()),
                        WriterResources.standalone())) {
            writer.write(GenericRowData.of(1), 100, 0);
            writer.write(GenericRowData.of(2), 200, TableWriter.FRESH);
            writer.write(GenericRowData.of(3));
            table.commit("WRITE", writer.flush());
        }

        assertThat(
                        table.rows(
                                table.readPlan()
                                        .withMetadataColumns(
                                                List.of(
                                                        MetadataColumn.ROW_ID,
                                                        MetadataColumn.ROW_COMMIT_VERSION))))
                .containsExactlyInAnyOrder(
                        Row.of(0, 0L, 1L),
                        Row.of(1, 100L, 0L),
                        Row.of(2, 200L, 2L),
                        Row.of(3, 3L, 2L));
    }

    @Test
    void aTruncatedOrMissingFileIsNamed() throws IOException {
        Table table = numbers(100);
        Path file = dir.resolve(table.files().get(0).path());

        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 200));
        assertThatThrownBy(table::rows).hasMessageContaining(file.toString());

        Files.delete(file);
        assertThatThrownBy(table::rows).hasMessageContainingAll(file.toString(), "vacuumed");
    }

    @Test
    void aRemoveWithoutPartitionValuesIsRefusedInsteadOfReadAsNull() {
        Table table = TestTables.create(dir, "id INT, p INT", "p");
        table.append(Row.of(1, 2));
        RemoveFile bare =
                new RemoveFile(
                        table.files().get(0).path(),
                        1L,
                        true,
                        false,
                        Map.of(),
                        null,
                        null,
                        Map.of(),
                        null,
                        null,
                        null);

        assertThatThrownBy(() -> table.read(table.readPlan(), FileSlice.of(bare)))
                .hasMessageContaining("does not record the partition");
    }

    private static ReadPlan plan(Table table, String columns) {
        return ReadPlan.of(table.log().root(), table.snapshot().getMetadata(), rowType(columns));
    }

    /** Makes one file, in which a small budget gives several row groups. */
    private Table numbers(int count) throws IOException {
        Table table = TestTables.create(dir, "id INT, text STRING", TestTables.DELETION_VECTORS);
        try (TableWriter writer =
                TableWriter.open(
                        table.log().storage(),
                        table.writePlan(table.rowType()),
                        new WriterResources(1, dir))) {
            for (int i = 0; i < count; i++) {
                writer.write(GenericRowData.of(i, StringData.fromString(text(i))));
            }
            table.commit("WRITE", writer.flush());
        }
        return table;
    }

    private static String text(int id) {
        return new Random(id).longs(8).mapToObj(Long::toHexString).reduce("", String::concat);
    }

    /** Also checks each row's index, which in these files equals its id. */
    private static List<Integer> ids(Table table, FileSlice slice, long firstRow) {
        List<Integer> ids = new ArrayList<>();
        for (RowBatch batch : table.batches(plan(table, "id INT"), slice, firstRow)) {
            for (int i = 0; i < batch.size(); i++) {
                ids.add(batch.rowIndex(i) == batch.row(i).getInt(0) ? batch.row(i).getInt(0) : -1);
            }
        }
        return ids;
    }
}
