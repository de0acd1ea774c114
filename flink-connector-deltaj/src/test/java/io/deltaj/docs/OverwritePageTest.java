package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/overwrite.md")
class OverwritePageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(
                        List.of("5, 60, Bern", "6, 70, Oslo"),
                        List.of("5, 60, Bern, 5", "6, 70, Oslo, 5"),
                        List.of("Bern, 60", "Oslo, 70"));
        assertThat(table("calls").files()).isEmpty();
    }
}
