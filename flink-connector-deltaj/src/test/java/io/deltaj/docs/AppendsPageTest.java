package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("writes/appends.md")
class AppendsPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1, 130", "3, 600"));
        assertThat(table("long_calls").lines()).containsExactly("[1,130]", "[3,600]");
    }
}
