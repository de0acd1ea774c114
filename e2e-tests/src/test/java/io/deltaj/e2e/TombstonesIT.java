package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Other engines read checkpoints whose tombstones were carried on, and Spark's VACUUM heeds them.
 */
class TombstonesIT {
    private static final int ROWS = 20;

    @TempDir Path root;

    @ParameterizedTest
    @ValueSource(strings = {"classic", "v2"})
    void sparksVacuumKeepsEveryVectorOfARetainedVersion(String policy) throws Exception {
        Map<String, String> properties =
                Map.of(
                        "delta.enableDeletionVectors", "true",
                        "delta.checkpointInterval", "1",
                        "delta.checkpointPolicy", policy);
        Table table = TestTables.create(root, "id INT", properties);
        table.append(IntStream.range(0, ROWS).mapToObj(Row::of).toArray(Row[]::new));
        deleteOneByOne(table, 0, 6);
        // Spark's checkpoint mixes adds and removes, and the file that it restores had a tombstone.
        Spark.sql("RESTORE TABLE %s TO VERSION AS OF 3", Spark.name(root));
        deleteOneByOne(table, 2, 12);

        assertThat(Spark.rows("SELECT id FROM %s", Spark.name(root))).hasSize(ROWS - 12);
        assertThat(DeltaRs.rows(root, "SELECT id FROM t"))
                .isEqualTo(Spark.rows("SELECT id FROM %s", Spark.name(root)));

        Path stray = Files.writeString(root.resolve("stray.bin"), "");
        List<Path> files = ageFiles();
        Spark.sql("VACUUM %s", Spark.name(root));

        assertThat(files).filteredOn(Files::notExists).containsExactly(stray);
        assertThat(Spark.rows("SELECT id FROM %s VERSION AS OF 5", Spark.name(root)))
                .hasSize(ROWS - 4);
    }

    private static void deleteOneByOne(Table table, int first, int end) {
        for (int id = first; id < end; id++) {
            Row deleted = Row.of(id);
            table.delete(row -> row.getField(0).equals(deleted.getField(0)));
            table.log().awaitMaintenance();
        }
    }

    /** Makes the data and vector files so old that only the log keeps them. */
    private List<Path> ageFiles() throws IOException {
        try (Stream<Path> listing = Files.list(root)) {
            List<Path> files = listing.filter(Files::isRegularFile).toList();
            for (Path file : files) {
                Files.setLastModifiedTime(
                        file, FileTime.from(Instant.now().minus(Duration.ofDays(30))));
            }
            return files;
        }
    }
}
