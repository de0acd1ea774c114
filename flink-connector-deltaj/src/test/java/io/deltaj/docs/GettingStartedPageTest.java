package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("getting-started.md")
class GettingStartedPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(
                        List.of("1, Oslo, 130", "2, Rome, 50"),
                        List.of("1, Oslo, 130", "2, Rome, 45"),
                        List.of("1, 130"));
    }
}
