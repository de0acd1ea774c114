package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

@Page("queries/lookup-joins.md")
class LookupJoinsPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .hasSize(2)
                .allSatisfy(
                        rows ->
                                assertThat(rows)
                                        .singleElement()
                                        .asString()
                                        .containsAnyOf("Ada", "Grace"));
    }
}
