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
                        List.of("bolt, 12, Acme", "cog, 4, Zenith", "pin, 7, null"),
                        List.of(
                                "1, Lima, 2024-06-01, null",
                                "1, Oslo, 2024-01-01, 2024-06-01",
                                "2, Rome, 2024-01-01, null",
                                "3, Bern, 2024-06-01, null"));
    }
}
