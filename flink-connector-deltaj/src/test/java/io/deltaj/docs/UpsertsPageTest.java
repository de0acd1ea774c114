package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/upserts.md")
class UpsertsPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(
                        List.of("1, Ada, Rome", "2, Bo, Oslo"),
                        List.of("1, Ada, Rome", "2, Bo, Oslo", "4, Cy, Graz"));
    }
}
