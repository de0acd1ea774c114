package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("tables/by-path.md")
class ByPathPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1, 2"));
    }
}
