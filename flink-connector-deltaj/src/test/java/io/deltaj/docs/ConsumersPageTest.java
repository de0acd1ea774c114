package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

@Page("queries/consumers.md")
class ConsumersPageTest extends PageWithExamples {
    @Override
    void runExamples() throws Exception {
        List<List<String>> results = queryResults();

        assertThat(results.get(0)).containsExactly("1");
        assertThat(results.get(1)).singleElement().asString().startsWith("billing, {\"tableId\"");
        assertThat(data.resolve("lake/default.db/calls/_deltaj/consumers/billing.json"))
                .doesNotExist();
    }
}
