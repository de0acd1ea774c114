package io.deltaj.flink.data;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.KernelTables;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

class RowRoundTripTest {
    @TempDir Path dir;

    static IntStream seeds() {
        return IntStream.range(0, 30);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void randomRowsComeBackAndKernelAgrees(int seed) throws IOException {
        RandomRows random = new RandomRows(new Random(seed * 7919L));
        StructType schema = random.struct(3).add("part", PrimitiveType.INTEGER);
        String mapping = List.of("none", "name", "id").get(seed % 3);
        Table table =
                TestTables.create(
                        dir.resolve("t"),
                        schema,
                        Map.of("delta.columnMapping.mode", mapping),
                        "part");
        RowType type = table.rowType();
        RowDataSerializer serializer = new RowDataSerializer(type);
        List<String> expected = new ArrayList<>();

        // So little memory that only one partition streams, and the others are sorted.
        try (TableWriter writer =
                TableWriter.open(
                        table.log().storage(),
                        table.writePlan(type),
                        new WriterResources(1, dir))) {
            for (int i = 0; i < 200; i++) {
                List<Object> values = new ArrayList<>((List<?>) random.value(schema, false));
                values.set(schema.size() - 1, i % 3 == 0 ? null : i % 3);
                expected.add(RowText.of(values));
                RowData row = (RowData) FlinkValues.toFlink(values, type);
                writer.write(seed % 2 == 0 ? row : serializer.toBinaryRow(row));
            }
            table.commit("WRITE", writer.flush());
        }
        expected.sort(null);

        List<RowData> rows = table.read(table.readPlan(), table.files());
        assertThat(lines(rows, type)).isEqualTo(expected);
        assertThat(lines(rows.stream().map(serializer::copy).toList(), type)).isEqualTo(expected);
        assertThat(
                        lines(
                                rows.stream()
                                        .map(r -> (RowData) serializer.toBinaryRow(r).copy())
                                        .toList(),
                                type))
                .isEqualTo(expected);
        assertThat(KernelTables.lines(table.path())).isEqualTo(expected);
    }

    private static List<String> lines(List<RowData> rows, RowType type) {
        return rows.stream().map(row -> RowText.of(row, type)).sorted().toList();
    }
}
