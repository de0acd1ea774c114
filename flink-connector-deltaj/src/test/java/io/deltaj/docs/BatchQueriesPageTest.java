package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.dv.DeletionVectorReader;

import java.util.List;

@Page("queries/batch.md")
class BatchQueriesPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        List<List<String>> results = queryResults();

        assertThat(results.subList(0, 6))
                .containsExactly(
                        List.of("1", "3"),
                        List.of("1", "2"),
                        List.of("1", "2"),
                        List.of("1", "2", "3"),
                        List.of("3"),
                        List.of("1", "2", "3"));
        assertThat(results.get(6))
                .map(row -> row.replaceAll("/.*\\.parquet", "file"))
                .containsExactly("1, 3, file, " + indexBesideTheDeletedRow(), "3, 3, file, 0");
    }

    /** Flink runs VALUES that need a cast as a union, so the two rows come in either order. */
    private int indexBesideTheDeletedRow() {
        DeltaLog log = table("calls").log();
        boolean firstIsDeleted =
                log.update().getAllFiles().stream()
                        .map(
                                file ->
                                        DeletionVectorReader.read(
                                                log.storage(), log.root(), file.deletionVector()))
                        .anyMatch(deleted -> deleted.contains(0));
        return firstIsDeleted ? 1 : 0;
    }
}
