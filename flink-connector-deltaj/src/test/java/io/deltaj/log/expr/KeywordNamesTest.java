package io.deltaj.log.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.Collections;
import java.util.List;

/**
 * Spark reserves no word. These are the ones that mean something to deltaj's parser; the end-to-end
 * tests ask Spark for all of its own.
 */
class KeywordNamesTest {
    private static final List<String> FORMS =
            List.of(
                    "$ >= start",
                    "start <= $",
                    "$ = 1 AND $ < 2 OR NOT $ > 3",
                    "$ IS NOT NULL",
                    "$ IN (1, $)",
                    "$ BETWEEN $ AND $",
                    "$ LIKE 'a%' AND s NOT LIKE $",
                    "CAST($ AS STRING) = trim($)",
                    "trim(BOTH $ FROM $) = substring($ FROM $ FOR $)",
                    "coalesce($, $) * $ DIV $ > $::INT",
                    "CASE WHEN $ > 1 THEN $ ELSE $ END = 1",
                    "CASE $ WHEN 1 THEN $ WHEN $ THEN 2 END = 1",
                    "$.x > s.$",
                    "$");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "and",
                "or",
                "not",
                "in",
                "is",
                "like",
                "ilike",
                "rlike",
                "regexp",
                "escape",
                "between",
                "case",
                "when",
                "then",
                "else",
                "end",
                "as",
                "distinct",
                "from",
                "for",
                "div",
                "select",
                "all",
                "both",
                "leading",
                "trailing",
                "unknown",
                "cast",
                "extract",
                "trim",
                "interval",
                "date",
                "timestamp",
                "x",
                "r",
                "current_date",
                "current_timestamp",
                "1st",
                "2é"
            })
    void wordMeansTheColumnWithOrWithoutBackticks(String word) {
        StructType schema = StructType.of().add(word, PrimitiveType.INTEGER);

        for (String form : FORMS) {
            Expression quoted = Expressions.parse(form.replace("$", "`" + word + "`"));

            assertThat(Expressions.parse(form.replace("$", word), schema))
                    .as(form)
                    .isEqualTo(quoted);
            assertThat(Expressions.parse(quoted.toString())).as(form).isEqualTo(quoted);
        }
    }

    @Test
    void wordIsAKeywordWhereBothReadingsParse() {
        assertThat(Expressions.parse("not - 1 > 0")).isEqualTo(Expressions.parse("NOT (-1 > 0)"));
        assertThat(Expressions.parse("abs(all - 1)")).isEqualTo(Expressions.parse("abs(-1)"));
        assertThat(Expressions.parse("case - 1")).isEqualTo(Expressions.parse("`case` - 1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"case", "not", "when"})
    void wordIsANameManyTimesAmongManyKeywords(String word) {
        StructType schema = StructType.of().add(word, PrimitiveType.INTEGER);
        String part =
                "NOT (a > 0) AND $ IS NULL AND CASE WHEN $ IN (1) THEN NOT b END AND NOT - a > 0";
        String text = String.join(" OR ", Collections.nCopies(40, part));

        assertThat(Expressions.parse(text.replace("$", word), schema))
                .isEqualTo(Expressions.parse(text.replace("$", "`" + word + "`")));
    }

    @Test
    void malformedTextWithExponentiallyManyReadingsIsRefusedForItsOwnFault() {
        assertThatThrownBy(() -> Expressions.parse("not - a > 0 AND ".repeat(200) + "nosuch(a)"))
                .hasMessageContaining("nosuch");
    }

    @Test
    void filterParsedWithoutItsTableMustChooseBetweenColumnAndClock() {
        Expression filter = Expressions.parse("current_date > DATE '2000-01-01'");
        StructType hiding = StructType.of().add("current_date", PrimitiveType.DATE);

        assertThat(Evaluator.bind(filter, StructType.of()).test(Evaluator.NO_ROW)).isTrue();
        assertThatThrownBy(() -> Evaluator.bind(filter, hiding))
                .hasMessageContaining("Write `current_date` or current_date()");
    }
}
