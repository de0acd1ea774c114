package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.files.LogPaths;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A table whose versions 1 to 3 add one row each, and whose log is cleaned up before version 2. */
class ImpliedStartTest {
    private static final String ASKS = "'scan.start-version' = 'earliest'";

    @TempDir Path warehouse;
    private Table table;

    @BeforeEach
    void cleanUpTheLog() throws IOException {
        Path folder = warehouse.resolve("default.db/t");
        table = TestTables.create(folder, "id BIGINT", Map.of("delta.checkpointInterval", "2"));
        for (int version = 1; version <= 3; version++) {
            table.append(rows(version, version + 1));
            table.log().awaitMaintenance();
        }
        for (int version = 0; version < 2; version++) {
            Files.delete(folder.resolve("_delta_log/" + LogPaths.prefix(version) + ".json"));
        }
    }

    @Test
    void anEndWithoutAStartAsksForOne() throws Exception {
        for (DeltaSourceBuilder builder :
                List.of(
                        source(table).endVersion(3),
                        source(table).endTimestamp(Instant.now()),
                        source(table).endTimestamp(Instant.EPOCH))) {
            assertThatThrownBy(builder::build).hasMessageContainingAll(ASKS, "2 to 3");
        }
        assertThat(read(source(table).startAtEarliest().endVersion(3))).containsExactly("2", "3");
    }

    @Test
    void aStreamWithOnlyAnEndAsksTooUnlessItRestoresState() throws Exception {
        try (SimulatedJob job = SimulatedJob.start(source(table).endVersion(9), 1)) {
            assertThatThrownBy(job::run).hasMessageContaining(ASKS);
            assertThat(job.rows()).isEmpty();
        }
        try (SimulatedJob job = SimulatedJob.start(source(table).startVersion(3), 1)) {
            job.run().checkpoint();
            table.append(rows(4, 5));
            job.restart(source(table).endVersion(9).build(), 1);
            assertThat(job.run().rows()).containsExactly("3", "4");
        }
    }

    @Test
    void theChangesTableAsksForAStart() {
        Sql sql = Sql.batch(warehouse);
        assertThat(sql.error("SELECT id FROM `t$changes`")).contains(ASKS);
        assertThat(sql.rows("SELECT id FROM `t$changes` /*+ OPTIONS(%s) */", ASKS))
                .containsExactly("2", "3");
        assertThat(Sql.streaming(warehouse).error("SELECT id FROM `t$changes`")).contains(ASKS);
    }
}
