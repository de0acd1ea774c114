package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

/** A changelog that feeds Flink's upsert materializer. */
class MissingRowsTest {
    private static DeltaSource fromLatest(Table table) {
        DeltaSource source =
                Fixtures.source(table)
                        .changes(ChangeMode.CHANGELOG)
                        .option("scan.start-version", "latest")
                        .build();
        source.requireAllRows("copy");
        return source;
    }

    @Test
    void aJobThatBeganOnAnEmptyTableGoesOnFromItsStateButNotWithoutIt(@TempDir Path folder)
            throws Exception {
        Table table = Fixtures.amounts(folder, false);
        try (SimulatedJob job = new SimulatedJob();
                SimulatedJob stateless = new SimulatedJob()) {
            job.restart(fromLatest(table), 1);
            table.append(Row.of(1L, 10L), Row.of(2L, 20L));
            job.run().poll().checkpoint();
            table.delete(row -> Fixtures.id(row) == 1);

            job.restart(fromLatest(table), 1);

            assertThat(job.run().rows()).containsExactly("1, 10", "2, 20", "-D 1, 10");
            assertThatThrownBy(() -> stateless.restart(fromLatest(table), 1))
                    .hasMessageContaining("without the earlier rows");
        }
    }
}
