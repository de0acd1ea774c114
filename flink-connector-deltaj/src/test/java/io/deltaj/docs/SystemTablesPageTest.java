package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("maintenance/system-tables.md")
class SystemTablesPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1, 1"));
        assertThat(table("monitoring").rows()).hasSize(1);
    }
}
