package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/merge-into.md")
class MergeIntoPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(
                        List.of("bolt, 12", "cog, 4", "pin, 7"),
                        List.of("bolt, 12, Acme", "cog, 4, Zenith", "pin, 7, null"));
    }
}
