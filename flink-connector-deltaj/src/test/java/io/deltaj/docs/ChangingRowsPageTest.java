package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/changing-rows.md")
class ChangingRowsPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults())
                .containsExactly(List.of("1, 135, Oslo", "3, 605, Rome"), List.of("1, 135, Oslo"));
    }
}
