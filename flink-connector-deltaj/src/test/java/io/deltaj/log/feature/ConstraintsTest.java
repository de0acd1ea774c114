package io.deltaj.log.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.junit.jupiter.api.Test;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

class ConstraintsTest {
    private static final Instant LATE = Instant.parse("2024-02-29T23:30:00Z");
    private static final StructField AGE = new StructField("age", PrimitiveType.INTEGER, true);
    private static final StructField TS = new StructField("ts", PrimitiveType.TIMESTAMP, true);
    private static final StructField DAY =
            new StructField(
                    "day",
                    PrimitiveType.DATE,
                    true,
                    Map.of(FieldKeys.GENERATION_EXPRESSION, "CAST(ts AS DATE)"));

    @Test
    void aCheckRefusesFalseAndNullAndShowsTheRow() {
        Rule check = of(Map.of("delta.constraints.adult", "age >= 18"), AGE).checks().get(0);
        check.enforce(row(18));
        assertThatThrownBy(() -> check.enforce(row(17)))
                .hasMessage(
                        "Table /t refuses the row with age = 17: it violates the CHECK constraint"
                                + " `adult` (age >= 18). Correct or filter out such rows.");
        assertThatThrownBy(() -> check.enforce(row((Object) null)))
                .hasMessageContaining("age = NULL");
    }

    @Test
    void anErrorInARuleNamesTheRule() {
        Rule check = of(Map.of("delta.constraints.c", "1 / age > 0"), AGE).checks().get(0);
        assertThatThrownBy(() -> check.enforce(row(0)))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll("/t", "`c`", "age = 0", "by zero");
    }

    @Test
    void anInvariantOfANestedFieldIsEnforced() {
        StructField inner =
                AGE.withMetadata(
                        FieldKeys.INVARIANTS, "{\"expression\":{\"expression\":\"s.age < 3\"}}");
        Rule check = of(Map.of(), new StructField("s", StructType.of(inner), true)).checks().get(0);
        check.enforce(row(List.of(2)));
        assertThatThrownBy(() -> check.enforce(row(List.of(3))))
                .hasMessageContaining("the invariant of column `s.age`");
    }

    @Test
    void aGeneratedColumnIsComputedAndCheckedInTheTablesZone() {
        Constraints utc = of(Map.of(), TS, DAY);
        Constraints oslo = of(Map.of(TableProperty.TIME_ZONE.key(), "Europe/Oslo"), TS, DAY);
        LocalDate march = LocalDate.of(2024, 3, 1);

        assertThat(utc.generator(0)).isEmpty();
        assertThat(utc.generator(1).orElseThrow().evaluate(row(LATE)))
                .isEqualTo(march.minusDays(1));
        oslo.generatedCheck(1).orElseThrow().enforce(row(LATE, march));
        utc.generatedCheck(1).orElseThrow().enforce(row(null, null));
        assertThatThrownBy(() -> utc.generatedCheck(1).orElseThrow().enforce(row(LATE, march)))
                .hasMessageContaining("the generation expression of column day");
    }

    @Test
    void aDefaultIsRefusedOnlyWhenItIsNeeded() {
        Constraints constraints =
                of(
                        Map.of(),
                        AGE.withMetadata(FieldKeys.CURRENT_DEFAULT, "40L + 2"),
                        TS.withMetadata(FieldKeys.CURRENT_DEFAULT, "current_user()"));
        assertThat(constraints.defaultValue(0).orElseThrow().evaluate(Evaluator.NO_ROW))
                .isEqualTo(42);
        assertThatThrownBy(() -> constraints.defaultValue(1))
                .hasMessageContainingAll("the default of column ts", "current_user");
    }

    @Test
    void whatCannotBeEnforcedIsRefusedByName() {
        assertThatThrownBy(() -> of(Map.of("delta.constraints.c", "xxhash64(age) > 0"), AGE))
                .hasMessageContainingAll("/t", "`c`", "function xxhash64");
        assertThatThrownBy(() -> of(Map.of("delta.constraints.c", "age"), AGE))
                .hasMessageContaining("not a condition");

        assertThatThrownBy(() -> of(Map.of(), AGE.withMetadata(FieldKeys.INVARIANTS, "{")))
                .hasMessageContaining("the invariant of column `age`");
        StructField folded =
                new StructField(
                        "s", PrimitiveType.STRING, true, Map.of(FieldKeys.COLLATIONS, Map.of()));
        assertThatThrownBy(() -> of(Map.of("delta.constraints.c", "s <> 'a'"), folded))
                .hasMessageContaining("collation");
    }

    private static Constraints of(Map<String, String> properties, StructField... fields) {
        return Constraints.of(
                Location.parse("/t"), Metadata.of(StructType.of(fields), List.of(), properties));
    }

    private static Evaluator.Row row(Object... values) {
        return Arrays.asList(values)::get;
    }
}
