package io.deltaj.flink.data.sort;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.IntVector;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

class BatchSorterTest {
    @TempDir Path dir;

    @ParameterizedTest
    @CsvSource({
        "0, 1, 0",
        "9000, 99999, 0",
        "9000, 2500, 99999",
        "9000, 400, 0",
        "9000, 400, 12000"
    })
    void rowsAreSortedStablyHoweverOftenTheySpillAndMerge(
            int rows, int spillEvery, long mergeMemory) throws IOException {
        Random random = new Random(rows + spillEvery);
        long[] distinct = random.longs(300).toArray();
        long[] keys = random.ints(rows, 0, distinct.length).mapToLong(i -> distinct[i]).toArray();
        List<Field> fields = List.of(Field.required("n", FieldType.Simple.INT32));
        List<Integer> order = new ArrayList<>();

        try (BatchSorter sorter = new BatchSorter(fields, dir, 1000, mergeMemory)) {
            for (int row = 0; row < rows; row++) {
                ((IntVector) sorter.batch().column(0)).append(row);
                sorter.batch().endRow();
                sorter.added(keys[row], Integer.BYTES);
                if ((row + 1) % spillEvery == 0) {
                    sorter.spill();
                }
            }
            try (SortedRows sorted = sorter.sorted()) {
                for (KeyedBatch batch = sorted.next(); batch != null; batch = sorted.next()) {
                    for (int i = 0; i < batch.size(); i++) {
                        int row = ((IntVector) batch.rows().column(0)).get(i);
                        order.add(batch.keys().get(i) == keys[row] ? row : -1);
                    }
                }
            }
        }

        assertThat(order)
                .isEqualTo(
                        IntStream.range(0, rows)
                                .boxed()
                                .sorted((a, b) -> Long.compareUnsigned(keys[a], keys[b]))
                                .toList());
        assertThat(dir).isEmptyDirectory();
    }
}
