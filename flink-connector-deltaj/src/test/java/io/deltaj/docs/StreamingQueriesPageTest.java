package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("queries/streaming.md")
class StreamingQueriesPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1"), List.of("2"));
    }
}
