package io.deltaj.log.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.util.List;
import java.util.Random;

class SqlParserTest {
    @ParameterizedTest
    @CsvSource(
            delimiterString = "=>",
            quoteCharacter = '#',
            textBlock =
                    """
                    sha2(s, 256) = 'x'         => sha2
                    to_date(s, 'dd.MM.yyyy')   => to_date
                    try_cast(s AS INT)         => TRY_CAST
                    ts + INTERVAL 1 DAY        => INTERVAL
                    ts + INTERVAL '1' DAY      => INTERVAL
                    CAST(s AS ARRAY<INT>)      => ARRAY
                    tags[0] = 'x'              => '[' at position 5
                    i & 1 = 0                  => '&'
                    i IN (SELECT 1)            => SELECT
                    s COLLATE UTF8_LCASE = 'a' => COLLATE
                    current_path = 'a'         => CURRENT_PATH
                    i > 1; DROP TABLE t        => ';'
                    i >                        => the end of the text
                    (i > 1                     => Expected )
                    s = 'open                  => never closed
                    128Y                       => 128
                    DATE '2023-02-29'          => 2023-02-29
                    1e999999999BD              => 38 digits
                    """)
    void refusesByName(String text, String named) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Expressions.parse(text))
                .withMessageContaining(named);
    }

    @Test
    void refusesWhatIsTooDeepOrTooLarge() {
        for (String text :
                List.of(
                        "(".repeat(100_000),
                        "NOT ".repeat(100_000) + "a",
                        "- ".repeat(100_000) + "a",
                        "abs(".repeat(100_000),
                        "CASE ".repeat(100_000),
                        "a" + " + a".repeat(100_000),
                        "a" + "::INT".repeat(100_000),
                        "(".repeat(90) + "a" + " BETWEEN 1 AND 2)".repeat(90),
                        "nullif(".repeat(90) + "a" + ", 1)".repeat(90),
                        "a".repeat(2_000_000))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Expressions.parse(text))
                    .withMessageStartingWith("The expression ");
        }
    }

    @Test
    void longChainsOfConditionsStayFlat() {
        Expression chain = Expressions.parse("i = 0 OR ".repeat(5_000) + "i = 7");
        assertThat(Evaluator.bind(chain, EvaluatorTest.SCHEMA).test(EvaluatorTest.ROW::get))
                .isTrue();
    }

    @Test
    void corruptedTextWorksOrIsRefusedClearly() throws IOException {
        List<String> texts =
                EvaluatorTest.cases().stream().map(c -> c.split(" ==> ", 2)[0]).toList();
        Random random = new Random(1);
        int evaluated = 0;
        for (int round = 0; round < 20_000; round++) {
            StringBuilder text = new StringBuilder(texts.get(random.nextInt(texts.size())));
            String donor = texts.get(random.nextInt(texts.size()));
            int at = random.nextInt(text.length());
            int from = random.nextInt(donor.length());
            text.replace(
                    at,
                    at + random.nextInt(3),
                    donor.substring(from, Math.min(donor.length(), from + random.nextInt(6))));
            try {
                Evaluator.bind(Expressions.parse(text.toString()), EvaluatorTest.SCHEMA)
                        .evaluate(EvaluatorTest.ROW::get);
                evaluated++;
            } catch (RuntimeException e) {
                assertThat(e).as("%s", text).isInstanceOf(IllegalArgumentException.class);
                assertThat(e.getMessage()).as("%s", text).isNotBlank();
            }
        }
        assertThat(evaluated).isBetween(1_000, 19_000);
    }

    @Test
    void readsListsOfColumnPaths() {
        assertThat(SqlText.parseNames(" a,b . c , `d, e`.`f``g` "))
                .containsExactly(List.of("a"), List.of("b", "c"), List.of("d, e", "f`g"));
        assertThat(SqlText.parseNames(" ")).isEmpty();
        for (String malformed : List.of("a,", "a b", "`a", "a..b")) {
            assertThatIllegalArgumentException().isThrownBy(() -> SqlText.parseNames(malformed));
        }
    }
}
