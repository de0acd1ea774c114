package io.deltaj.flink.data.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.common.BadRowException;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.variant.Variant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

class BadRowRollbackTest {
    /** Every kind of vector comes before a value that can be bad. */
    private static final String COLUMNS =
            "id INT, flag BOOLEAN, f FLOAT, d DOUBLE, big DECIMAL(30,2), text STRING, v VARIANT,"
                    + " nested ARRAY<ROW<s STRING, m MAP<STRING, ARRAY<TIMESTAMP(6)>>>>,"
                    + " small DECIMAL(4,2), last BIGINT %s, p BYTES";

    private static final TimestampData TOO_LATE = TimestampData.fromEpochMillis(Long.MAX_VALUE);

    @TempDir Path dir;
    @TempDir Path temporary;

    private enum Fault {
        NONE,
        CONSTRAINT,
        PARTITION,
        MAP_KEY,
        TIMESTAMP,
        DECIMAL,
        LAST_COLUMN
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 6000", "2, 3, 40", "3, 150, 3000"})
    void filesAreTheSameAsForTheGoodRowsAlone(int seed, int partitions, int count)
            throws IOException {
        Table table =
                TestTables.create(
                        dir,
                        COLUMNS.formatted("NOT NULL"),
                        Map.of("delta.constraints.id", "id >= 0"),
                        "p");
        WritePlan plan = table.writePlan(TestTables.rowType(COLUMNS.formatted("")));
        Random random = new Random(seed);
        // So small a budget streams one partition, and spills the others.
        WriterResources resources = new WriterResources(partitions > 3 ? 1 : 1L << 30, temporary);
        try (TableWriter mixed = TableWriter.open(table.log().storage(), plan, resources);
                TableWriter clean = TableWriter.open(table.log().storage(), plan, resources)) {
            for (int flush = 0; flush < 2; flush++) {
                for (int id = 0; id < count; id++) {
                    Fault fault =
                            id == 0 || random.nextInt(4) == 0
                                    ? Fault.values()[1 + random.nextInt(6)]
                                    : Fault.NONE;
                    // Some partitions get only bad rows.
                    int partition =
                            random.nextInt(fault == Fault.NONE ? partitions : 2 * partitions);
                    RowData row = row(random, id, partition, fault);
                    if (fault == Fault.NONE) {
                        mixed.check(row);
                        assertThat(mixed.write(row)).isEqualTo(clean.write(row));
                    } else {
                        Throwable checked = catchThrowable(() -> mixed.check(row));
                        assertThatThrownBy(() -> mixed.write(row))
                                .isInstanceOf(BadRowException.class)
                                .hasMessage(checked.getMessage());
                    }
                }
                if (partitions > 3) {
                    assertThat(temporary).isNotEmptyDirectory();
                }
                assertThat(describe(mixed.flush())).isEqualTo(describe(clean.flush()));
            }
        }
    }

    private List<String> describe(List<AddFile> files) throws IOException {
        List<String> descriptions = new ArrayList<>();
        for (AddFile file : files) {
            byte[] bytes = Files.readAllBytes(dir.resolve(file.path()));
            descriptions.add(
                    file.partitionValues() + " " + file.stats() + " " + Arrays.hashCode(bytes));
        }
        return descriptions;
    }

    private static RowData row(Random random, int id, int partition, Fault fault) {
        Map<Object, Object> map = new LinkedHashMap<>();
        TimestampData time = TimestampData.fromEpochMillis(random.nextInt());
        map.put(text(random), new GenericArrayData(new Object[] {time, null}));
        map.put(
                fault == Fault.MAP_KEY ? null : StringData.fromString("k"),
                new GenericArrayData(
                        new Object[] {null, fault == Fault.TIMESTAMP ? TOO_LATE : time}));
        Object[] nested = {
            null,
            GenericRowData.of(text(random), null),
            GenericRowData.of(null, new GenericMapData(map))
        };
        GenericRowData row =
                GenericRowData.of(
                        fault == Fault.CONSTRAINT ? -1 : id,
                        random.nextBoolean(),
                        random.nextFloat(),
                        random.nextDouble(),
                        DecimalData.fromBigDecimal(BigDecimal.valueOf(random.nextLong(), 2), 30, 2),
                        text(random),
                        Variant.newBuilder().of(random.nextInt()),
                        new GenericArrayData(nested),
                        DecimalData.fromUnscaledLong(
                                fault == Fault.DECIMAL ? 10_000 : id % 100, 10, 2),
                        fault == Fault.LAST_COLUMN ? null : (Object) random.nextLong(),
                        fault == Fault.PARTITION
                                ? new byte[] {-1}
                                : ("p" + partition).getBytes(StandardCharsets.UTF_8));
        for (int column = 1; column <= (fault == Fault.NONE ? 8 : 6); column++) {
            // Only bad rows have null in the first of these, so a null mark that stays would show.
            if (random.nextInt(3) == 0 && (column > 1 || fault != Fault.NONE)) {
                row.setField(column, null);
            }
        }
        return row;
    }

    private static StringData text(Random random) {
        return StringData.fromString("x".repeat(random.nextInt(200)) + random.nextInt());
    }

    @Test
    void hugeBadRowLeavesNoMemoryAndOnlyBadRowsLeaveNoFile() throws IOException {
        Table table = TestTables.create(dir, "b BYTES, n INT NOT NULL");
        WritePlan plan = table.writePlan(TestTables.rowType("b BYTES, n INT"));
        RowData huge = GenericRowData.of(new byte[32 << 20], null);
        try (TableWriter writer =
                TableWriter.open(
                        table.log().storage(), plan, new WriterResources(1 << 20, temporary))) {
            assertThatThrownBy(() -> writer.write(huge)).isInstanceOf(BadRowException.class);
            assertThat(writer.flush()).isEmpty();
            writer.write(GenericRowData.of(new byte[1], 1));
            assertThatThrownBy(() -> writer.write(huge)).isInstanceOf(BadRowException.class);
            writer.write(GenericRowData.of(new byte[20_000], 2));

            assertThat(writer.bufferedBytes()).isBetween(1L, 1L << 20);
            assertThat(table.read(table.readPlan(), writer.flush())).hasSize(2);
        }
    }

    @Test
    void strictWriterRefusesNullWhereOnlyTheInputIsNotNull() throws IOException {
        Table table = TestTables.create(dir, "a INT, b INT");
        WritePlan plan = table.writePlan(TestTables.rowType("a INT, b INT NOT NULL"));
        try (TableWriter writer =
                TableWriter.openStrict(table.log().storage(), plan, WriterResources.standalone())) {
            writer.write(GenericRowData.of(null, 1));
            assertThatThrownBy(() -> writer.write(GenericRowData.of(1, null)))
                    .isInstanceOf(BadRowException.class)
                    .hasMessageContaining("`b` as NOT NULL");
            assertThat(table.read(table.readPlan(), writer.flush())).hasSize(1);
        }
    }

    /** No value may fail in another way, or only at the flush, where it could not be rejected. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "TIMESTAMP(6) | TIMESTAMP(6) | YEAR(c) IS NOT NULL",
                "TIMESTAMP_LTZ(6) | TIMESTAMP_LTZ(6) | CAST(c AS DATE) IS NOT NULL",
                "DATE | DATE | DATE_ADD(c, 1) > c",
                "DATE | TIMESTAMP(6) | c IS NULL",
                "DECIMAL(4,2) | DECIMAL(6,3) | c < 0",
                "DECIMAL(4,2) | DECIMAL(4,2) | c < 0",
                "DOUBLE | DOUBLE | CAST(c AS INT) > 0"
            })
    void extremeValueIsWrittenOrIsABadRow(String input, String column, String rule)
            throws IOException {
        RowType type = TestTables.rowType("id INT, c " + input);
        List<Object> values =
                switch (type.getTypeAt(1).getTypeRoot()) {
                    case DATE -> List.of(Integer.MIN_VALUE, Integer.MAX_VALUE, 100_000_000);
                    case DECIMAL ->
                            List.of(DecimalData.fromUnscaledLong(Long.MAX_VALUE / 10, 18, 2));
                    case DOUBLE -> List.of(Double.NaN, Double.NEGATIVE_INFINITY);

                    default ->
                            LongStream.of(
                                            Long.MIN_VALUE,
                                            Long.MAX_VALUE,
                                            Long.MAX_VALUE / 1000 - 1,
                                            Long.MIN_VALUE / 1000 + 1)
                                    .<Object>mapToObj(TimestampData::fromEpochMillis)
                                    .toList();
                };
        String columns = "id INT, c " + column;
        for (Table table :
                List.of(
                        TestTables.create(dir.resolve("plain"), columns),
                        TestTables.create(dir.resolve("partitioned"), columns, "c"),
                        TestTables.create(
                                dir.resolve("ruled"),
                                columns,
                                Map.of("delta.constraints.c", rule)))) {
            int written = 0;
            try (TableWriter writer =
                    TableWriter.open(
                            table.log().storage(),
                            table.writePlan(type),
                            WriterResources.standalone())) {
                for (Object value : values) {
                    try {
                        writer.write(GenericRowData.of(1, value));
                        written++;
                    } catch (BadRowException e) {
                        assertThat(e).hasMessageContaining(table.path());
                    }
                }
                table.commit("WRITE", writer.flush());
            }
            assertThat(table.read(table.readPlan(), table.files())).hasSize(written);
        }
    }
}
