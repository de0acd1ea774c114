package io.deltaj.log.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;

class EvaluatorTest {
    static final StructType SCHEMA =
            StructType.of()
                    .add("i", PrimitiveType.INTEGER)
                    .add("n", PrimitiveType.INTEGER)
                    .add("s", PrimitiveType.STRING)
                    .add("price", new DecimalType(9, 2))
                    .add("nan", PrimitiveType.DOUBLE)
                    .add("day", PrimitiveType.DATE)
                    .add("ts", PrimitiveType.TIMESTAMP)
                    .add("ntz", PrimitiveType.TIMESTAMP_NTZ)
                    .add("a b", StructType.of().add("c`d", PrimitiveType.LONG))
                    .add("tags", new ArrayType(PrimitiveType.STRING, true));
    static final List<Object> ROW =
            Arrays.asList(
                    7,
                    null,
                    "a🙂b c",
                    new BigDecimal("12.35"),
                    Double.NaN,
                    LocalDate.of(2024, 2, 29),
                    Instant.parse("2024-02-29T23:30:05.000900Z"),
                    LocalDateTime.parse("1969-12-31T23:59:59.999999"),
                    List.of(5L),
                    List.of("x", "y"));

    /** Lines of the form {@code expression ==> type:value}, or {@code ==> error}. */
    static List<String> cases() throws IOException {
        try (InputStream in = EvaluatorTest.class.getResourceAsStream("results.txt")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> line.contains(" ==> ") && !line.startsWith("#"))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void givesSparksResultAlsoAfterBeingPrinted(String line) {
        String[] sides = line.split(" ==> ", 2);
        Expression expression = Expressions.parse(sides[0]);
        assertThat(result(expression)).isEqualTo(sides[1]);
        assertThat(result(Expressions.parse(expression.toString()))).isEqualTo(sides[1]);
    }

    @Test
    void theTimeZoneDecidesTheDayOfAnInstantButNotOfALocalTime() {
        ZoneId oslo = ZoneId.of("Europe/Oslo");
        for (String condition :
                List.of(
                        "CAST(ts AS DATE) = DATE '2024-03-01'",
                        "hour(ts) = 0 AND hour(ntz) = 23",
                        "ts = TIMESTAMP '2024-03-01 00:30:05.0009'",
                        "date_trunc('DAY', ts) = TIMESTAMP '2024-02-29T23:00:00Z'")) {
            Expression parsed = Expressions.parse(condition);
            assertThat(Evaluator.bind(parsed, SCHEMA, oslo).test(ROW::get)).as(condition).isTrue();
            assertThat(Evaluator.bind(parsed, SCHEMA).test(ROW::get)).as(condition).isFalse();
        }
    }

    @Test
    void theCurrentTimeIsNotFrozenByBinding() {
        Evaluator now = Evaluator.bind(Expressions.parse("CAST(now() AS DATE)"), SCHEMA);
        assertThat(now.isConstant()).isFalse();
        assertThat((LocalDate) now.evaluate(ROW::get)).isAfter(LocalDate.of(2025, 1, 1));
    }

    @Test
    void aMisspeltColumnIsNamedWithTheNearestOne() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Evaluator.bind(Expressions.parse("prize > 1"), SCHEMA))
                .withMessage("There is no column `prize`. Did you mean `price`?");
    }

    @Test
    void aLiteralFinerThanMicrosecondsIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Expressions.literal(Instant.ofEpochSecond(0, 1)))
                .withMessageContaining("microseconds");
    }

    private static String result(Expression expression) {
        try {
            Evaluator bound = Evaluator.bind(expression, SCHEMA);
            Object text = Values.cast(bound.evaluate(ROW::get), PrimitiveType.STRING);
            return bound.type() + ":" + (text == null ? "null" : "[" + text + "]");
        } catch (IllegalArgumentException e) {
            return "error";
        }
    }
}
