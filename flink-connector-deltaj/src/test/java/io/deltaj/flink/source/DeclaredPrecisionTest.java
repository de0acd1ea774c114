package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;

class DeclaredPrecisionTest {
    private static final String COLUMNS =
            "ts TIMESTAMP_LTZ(3) NOT NULL, wall TIMESTAMP(0), fine TIMESTAMP_LTZ(6)";
    private static final Instant TIME = Instant.parse("2026-03-01T12:00:00.123456Z");

    private Table table;

    @BeforeEach
    void createTable(@TempDir Path warehouse) {
        Sql.batch(warehouse).run("CREATE TABLE t (%s)", COLUMNS);
        table = TestTables.open(warehouse.resolve("default.db/t"));
        table.append(Row.of(TIME, LocalDateTime.of(2026, 3, 1, 12, 0), TIME));
    }

    private static List<String> shuffled(DeltaSource source, int precision) throws Exception {
        return TestCluster.environment()
                .fromSource(source, WatermarkStrategy.noWatermarks(), "t")
                .rebalance()
                .map(row -> row.getTimestamp(0, precision).toInstant().toString())
                .executeAndCollect(2);
    }

    /** After a shuffle, a row can be read only with the precision of the stream's type. */
    @Test
    void aTimestampHasPrecisionSixUnlessARowTypeIsGiven() throws Exception {
        DeltaSourceBuilder builder = Fixtures.source(table).bounded();

        assertThat(builder.build().getRowType().getFields())
                .isEqualTo(TestTables.rowType(COLUMNS.replaceAll("[03]", "6")).getFields());
        assertThat(shuffled(builder.build(), 6)).containsExactly(TIME.toString());
        assertThat(shuffled(builder.rowType(TestTables.rowType(COLUMNS)).build(), 3))
                .containsExactly("2026-03-01T12:00:00.123Z");
    }

    @Test
    void anUpdatedRowGivesItsTimeUnderAnyPrecisionAsOtherRowsDo() throws Exception {
        table.commit("UPDATE", Fixtures.rewrite(table, List.of(Row.of(TIME, null, TIME)), true));
        DeltaSourceBuilder builder =
                Fixtures.source(table)
                        .changes(ChangeMode.CHANGELOG)
                        .primaryKey(List.of("ts"))
                        .startVersion(1);

        try (SimulatedJob job = SimulatedJob.start(builder, 1)) {
            assertThat(job.run().rowData())
                    .extracting(row -> row.getTimestamp(0, 3).getMillisecond())
                    .hasSize(3)
                    .containsOnly(TIME.toEpochMilli());
        }
    }

    @Test
    void aFilterSeesDigitsThatTheRowTypeLeavesOut() throws Exception {
        DeltaSourceBuilder builder =
                Fixtures.source(table)
                        .rowType(TestTables.rowType("ts TIMESTAMP_LTZ(3)"))
                        .filter("ts > TIMESTAMP '2026-03-01 12:00:00.1234'");

        assertThat(SimulatedJob.read(builder)).containsExactly("2026-03-01T12:00:00.123Z");
    }
}
