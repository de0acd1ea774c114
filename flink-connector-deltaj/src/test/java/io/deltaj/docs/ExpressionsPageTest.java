package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.expr.Operator;
import io.deltaj.testing.DocExamples;

import org.junit.jupiter.api.Test;

class ExpressionsPageTest {
    @Test
    void everyOperatorIsListed() {
        String page = DocExamples.page("reference/expressions.md").text();

        assertThat(Operator.values())
                .allSatisfy(operator -> assertThat(page).contains("`" + operator.sql() + "`"));
    }
}
