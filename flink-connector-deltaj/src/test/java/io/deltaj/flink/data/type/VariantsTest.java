package io.deltaj.flink.data.type;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.BinaryVariantInternalBuilder;
import org.apache.flink.types.variant.Variant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;

class VariantsTest {
    @Test
    void fieldsAreStoredInUtf8OrderAndReadInFlinksOwn() throws IOException {
        BinaryVariant flink = parse("[{\"a\":1,\"\\ud83d\\ude42\":2,\"\\uff21\":3}]");

        byte[] stored = Variants.value(flink);

        assertThat(digits(flink)).isEqualTo("123");
        assertThat(digits(new BinaryVariant(stored, flink.getMetadata()))).isEqualTo("132");
        assertThat(((BinaryVariant) Variants.toFlink(stored, flink.getMetadata())).getValue())
                .isEqualTo(flink.getValue());
    }

    @Test
    void variantsAndPartsOfThemComeBackFromATable(@TempDir Path dir) throws IOException {
        Table table = TestTables.create(dir, "v VARIANT, a ARRAY<VARIANT>");
        Variant whole = parse("{\"a\":1,\"b\":{\"c\":[1.5,null,\"x\"]}}");

        table.append(Row.of(whole.getField("b"), new Variant[] {whole, null}), Row.of(null, null));

        Row first = table.rows().get(0);
        assertThat(first.<Variant>getFieldAs(0).toJson()).isEqualTo("{\"c\":[1.5,null,\"x\"]}");
        assertThat(first.<Variant[]>getFieldAs(1)).containsExactly(whole, null);
        assertThat(table.rows().get(1)).isEqualTo(Row.of(null, null));
    }

    private static BinaryVariant parse(String json) throws IOException {
        return BinaryVariantInternalBuilder.parseJson(json, false);
    }

    private static String digits(Variant variant) {
        return variant.toJson().replaceAll("\"[^\"]*\"|\\D", "");
    }
}
