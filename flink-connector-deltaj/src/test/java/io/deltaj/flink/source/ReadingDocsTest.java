package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

@Timeout(90)
class ReadingDocsTest {
    @TempDir Path folder;

    @AfterEach
    void cancel() throws Exception {
        TestCluster.cancelJobs();
    }

    /** The page on offsets goes on with the table of the page on reading. */
    @Test
    void theExamplesRunAsPrinted() throws Exception {
        DocExamples pages =
                new DocExamples(
                                DocExamples.page("reading.md").text()
                                        + DocExamples.page("offsets.md").text())
                        .replace("/data", folder)
                        .replace("'1 s'", "'100 ms'");

        List<List<String>> results =
                Sql.runPage(pages).stream()
                        .filter(result -> result.getKey().startsWith("SELECT"))
                        .map(Map.Entry::getValue)
                        .toList();

        assertThat(results.subList(0, 6))
                .containsExactly(
                        List.of("1", "3"),
                        List.of("1", "2"),
                        List.of("1", "2", "3"),
                        List.of("3"),
                        List.of("1", "2", "3"),
                        List.of("2, delete, 3", "3, insert, 2"));
        assertThat(results.get(6)).containsExactly("Oslo, 1");
        assertThat(results.get(7).get(0).replaceAll("/.*\\.parquet", "file"))
                .isIn("1, file, " + placeBesideTheDeletedRow(), "3, file, 0");
        assertThat(results.get(9).get(0)).startsWith("billing, {\"tableId\"");

        String code =
                "var env = TestCluster.environment();\n"
                        + String.join("\n", pages.blocks("java"))
                        + "return java.util.List.of(snapshot, commits, feed, replay, changelog);";
        List<Integer> counts = new ArrayList<>();
        for (Object source : (List<?>) DocExamples.runJava(folder, code)) {
            try (SimulatedJob job = new SimulatedJob()) {
                job.restart((DeltaSource) source, 2);
                counts.add(job.run().rowData().size());
            }
        }
        assertThat(counts).containsExactly(2, 2, 1, 2, 2);
    }

    /** Flink runs VALUES with function calls as a union, so its two rows come in either order. */
    private int placeBesideTheDeletedRow() {
        var table = TestTables.open(folder.resolve("default.db/calls"));
        DeltaLog log = table.log();
        return table.files().stream()
                        .map(
                                add ->
                                        DeletionVectorReader.read(
                                                log.storage(), log.root(), add.deletionVector()))
                        .anyMatch(deleted -> deleted.contains(0))
                ? 1
                : 0;
    }
}
