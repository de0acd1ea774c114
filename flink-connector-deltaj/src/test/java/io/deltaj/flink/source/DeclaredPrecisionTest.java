package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;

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

    @Test
    void aTimestampHasItsDeclaredPrecisionAlsoAfterAShuffle() throws Exception {
        DeltaSource source = Fixtures.source(table).bounded().build();
        assertThat(source.getRowType().getFields())
                .isEqualTo(TestTables.rowType(COLUMNS).getFields());
        assertThat(
                        TestCluster.environment()
                                .fromSource(source, WatermarkStrategy.noWatermarks(), "t")
                                .rebalance()
                                .map(row -> row.getTimestamp(0, 3).toInstant().toString())
                                .executeAndCollect(2))
                .containsExactly("2026-03-01T12:00:00.123Z");
    }

    @Test
    void aFilterAndAGivenRowTypeSeeAllStoredDigits() throws Exception {
        String later = "ts > TIMESTAMP '2026-03-01 12:00:00.1234'";
        assertThat(SimulatedJob.read(Fixtures.source(table).columns("TS").filter(later)))
                .containsExactly("2026-03-01T12:00:00.123Z");
        assertThat(
                        SimulatedJob.read(
                                Fixtures.source(table)
                                        .rowType(TestTables.rowType("ts TIMESTAMP_LTZ(6)"))))
                .containsExactly(TIME.toString());
    }
}
