package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

@Page("queries/watermarks.md")
class WatermarksPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .extracting(rows -> rows.get(0).replaceAll(".*, ", ""))
                .containsExactly("2", "3");
    }
}
