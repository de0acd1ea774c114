package io.deltaj.log.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.json.Json;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaMergerTest {
    private static final StructType TABLE =
            Schemas.of("id BIGINT NOT NULL, city STRING, at_ ROW<x INT, y INT>");

    @Test
    void inputMayBeReorderedNarrowerAndIncomplete() {
        assertThatCode(
                        () ->
                                SchemaMerger.enforce(
                                        "/t", TABLE, Schemas.of("AT_ ROW<Y SMALLINT>, Id INT")))
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    id BIGINT, cty STRING       | no column `cty`. Set 'sink.schema-evolution'
                    id BIGINT, cty STRING       | lacks is `city`
                    id BIGINT, at_ ROW<z INT>   | no column `at_.z`
                    city STRING                 | NOT NULL column `id`
                    id STRING                   | `id` of type long, but the input has string
                    id INT, at_ ROW<x BIGINT>   | delta.enableTypeWidening
                    id INT, at_ ARRAY<INT>      | `at_` of type struct
                    id INT, ID INT              | occurs twice
                    """)
    void inputThatDoesNotFitIsRefused(String input, String message) {
        assertThatThrownBy(() -> SchemaMerger.enforce("/t", TABLE, Schemas.of(input)))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll("/t", message);
    }

    @Test
    void mergeAppendsFieldsAtEveryDepthAsNullable() {
        StructType table = Schemas.of("id INT NOT NULL, m MAP<STRING, ARRAY<ROW<a INT>>>");
        StructType input =
                Schemas.of(
                        "n ROW<p INT NOT NULL> NOT NULL, ID INT,"
                                + " m MAP<STRING, ARRAY<ROW<b DATE NOT NULL, A INT>>>");

        assertThat(SchemaMerger.merge("/t", table, input, false))
                .isEqualTo(
                        Schemas.of(
                                "id INT NOT NULL, m MAP<STRING, ARRAY<ROW<a INT, b DATE>>>,"
                                        + " n ROW<p INT>"));
    }

    @Test
    void wideningIsRecordedOnTheNearestField() {
        StructType table = Schemas.of("d DECIMAL(6,2), l ARRAY<MAP<INT, ROW<f FLOAT>>>");
        StructType input = Schemas.of("d DECIMAL(5,4), l ARRAY<MAP<BIGINT, ROW<f DOUBLE>>>");

        StructType merged = SchemaMerger.merge("/t", table, input, true);

        StringBuilder history = new StringBuilder();
        FieldWalker.forEach(
                merged, (path, f) -> history.append(Json.write(f.metadata())).append('\n'));
        assertThat(history.toString())
                .isEqualTo(
"""
{"delta.typeChanges":[{"fromType":"decimal(6,2)","toType":"decimal(8,4)"}]}
{"delta.typeChanges":[{"fromType":"integer","toType":"long","fieldPath":"element.key"}]}
{"delta.typeChanges":[{"fromType":"float","toType":"double"}]}
""");
        assertThatThrownBy(() -> SchemaMerger.merge("/t", table, input, false))
                .hasMessageContaining("'delta.enableTypeWidening' = 'true'");
    }

    @Test
    void voidTakesNullStringsAndMergesToAnyType() {
        StructType table = Schemas.of("id INT").add("v", PrimitiveType.VOID);

        SchemaMerger.enforce("/t", table, Schemas.of("v STRING"));
        assertThat(SchemaMerger.merge("/t", table, Schemas.of("v DATE"), false))
                .isEqualTo(Schemas.of("id INT, v DATE"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    byte          | long          | true
                    long          | integer       | false
                    integer       | integer       | false
                    integer       | double        | true
                    long          | double        | false
                    integer       | float         | false
                    byte          | decimal(9,0)  | false
                    byte          | decimal(12,2) | true
                    long          | decimal(21,2) | false
                    long          | decimal(20,0) | true
                    decimal(6,2)  | decimal(7,4)  | false
                    decimal(6,2)  | decimal(8,4)  | true
                    decimal(6,2)  | decimal(9,1)  | false
                    date          | timestamp_ntz | true
                    date          | timestamp     | false
                    integer       | string        | false
                    """)
    void wideningFollowsTheProtocol(String from, String to, boolean allowed) {
        assertThat(TypeWidening.isWidening(SchemaJson.named(from), SchemaJson.named(to)))
                .isEqualTo(allowed);
    }
}
