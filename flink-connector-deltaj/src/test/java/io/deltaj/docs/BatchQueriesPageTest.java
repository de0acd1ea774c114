package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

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
                .containsExactly("1, 3, file, 0", "3, 3, file, 0");
    }
}
