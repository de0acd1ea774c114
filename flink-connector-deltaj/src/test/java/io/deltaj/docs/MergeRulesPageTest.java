package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/merge-rules.md")
class MergeRulesPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(
                        List.of("1, 70, 12, u"),
                        List.of("1, ada@example.com, gold", "2, null, free"),
                        List.of("ada, /home", "bo, /docs"));
    }
}
