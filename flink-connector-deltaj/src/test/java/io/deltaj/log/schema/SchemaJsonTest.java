package io.deltaj.log.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.log.json.Json;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaJsonTest {

    @Test
    void everyKindOfTypeAndMetadataIsWrittenAsItWasRead() {
        String json =
                """
                {"type":"struct","fields":[
                 {"name":"a \\"b\\"","type":"decimal(38,9)","nullable":false,
                  "metadata":{"n":9007199254740993,"x":0.10,"none":null,"list":[true,{"k":"v"}]}},
                 {"name":"m","nullable":true,"metadata":{},"type":
                  {"type":"map","keyType":"timestamp_ntz","valueContainsNull":false,"valueType":
                   {"type":"array","containsNull":true,"elementType":{"type":"struct","fields":
                    [{"name":"v","type":"variant","nullable":true,"metadata":{}}]}}}}]}
                """;

        StructType schema = SchemaJson.parse(json);

        assertThat(schema)
                .hasToString(
                        "struct<a \"b\":decimal(38,9) not null,"
                                + "m:map<timestamp_ntz,array<struct<v:variant>>>>");
        assertThat(Json.parse(SchemaJson.toJson(schema))).isEqualTo(Json.parse(json));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    "decimal(10, 4)"                | decimal(10,4)
                    "decimal"                       | decimal(10,0)
                    "null"                          | void
                    "interval year"                 | interval year to month
                    "interval hour to minute"       | interval day to second
                    {"type":"udt","sqlType":"long"} | long
                    """)
    void olderSpellingsAreRead(String json, String type) {
        assertThat(SchemaJson.parseType(json)).hasToString(type);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    "long"                                    | not a struct
                    "interval month to day"                   | type 'interval month to day'
                    "interval second to day"                  | type 'interval second to day'
                    "decimal(39,0)"                           | decimal(39,0)
                    {"type":"struct"}                         | "fields" is missing
                    {"type":"struct","fields":[{"name":"a"}]} | lacks a type
                    {"type":"struct","fields":[               | malformed JSON
                    """)
    void badSchemaIsRefusedWithItsCause(String json, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SchemaJson.parse(json))
                .withMessageContaining(cause);
    }

    @Test
    void nestingIsLimited() {
        String array = "{\"type\":\"array\",\"containsNull\":true,\"elementType\":";

        assertThat(SchemaJson.parseType(array.repeat(100) + "\"long\"" + "}".repeat(100)))
                .isInstanceOf(ArrayType.class);
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> SchemaJson.parse(array.repeat(101) + "\"long\"" + "}".repeat(101)))
                .withMessageContaining("limit of 100");
    }
}
