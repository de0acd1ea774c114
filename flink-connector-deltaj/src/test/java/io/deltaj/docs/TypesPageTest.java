package io.deltaj.docs;

import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.storage.Location;
import io.deltaj.testing.DocExamples;

import org.apache.flink.table.types.logical.LogicalType;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

class TypesPageTest {

    @Test
    void theDocumentedMappingIsTheRealOneAndCoversEveryType() {
        Pattern code = Pattern.compile("`([^`]+)`");
        Matcher rows =
                Pattern.compile(
                                "^\\| `([a-z][^`]*)` \\| `([^`]+)` \\|([^|]*)\\|",
                                Pattern.MULTILINE)
                        .matcher(DocExamples.page("reference/types.md").text());
        List<String> documented = new ArrayList<>();
        while (rows.find()) {
            String delta = rows.group(1);
            documented.add(delta);
            DataType type = delta.equals("void") ? PrimitiveType.VOID : toDelta(rows.group(2));
            assertThat(type).hasToString(delta);
            assertThat(TypeMapping.toFlink(type, true)).isEqualTo(parse(rows.group(2)));
            code.matcher(rows.group(3))
                    .results()
                    .forEach(also -> assertThat(toDelta(also.group(1))).hasToString(delta));
        }
        assertThat(documented)
                .containsAll(
                        List.of(PrimitiveType.values()).stream().map(Object::toString).toList());
    }

    private static DataType toDelta(String type) {
        return TypeMapping.toDelta(Location.parse("/data/t"), "c", parse(type));
    }

    private static LogicalType parse(String type) {
        return rowType("c " + type).getTypeAt(0);
    }
}
