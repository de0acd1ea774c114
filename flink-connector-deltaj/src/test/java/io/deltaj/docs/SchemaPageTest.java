package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.types.Row;

import java.util.List;

@Page("tables/schema.md")
class SchemaPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        assertThat(queryResults()).containsExactly(List.of("1, Rome, 75"));
        assertThat(table("calls").rowType().getFieldNames())
                .containsExactly("id", "city", "seconds");
        assertThat(table("calls").rows()).containsExactly(Row.of(1L, "Rome", 75));
    }
}
