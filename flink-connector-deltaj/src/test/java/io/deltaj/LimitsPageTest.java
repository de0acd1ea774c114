package io.deltaj;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;

import org.junit.jupiter.api.Test;

import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

class LimitsPageTest {
    /** Each row of the page's table of limits, with its unit and the constant behind it. */
    private static final String ROWS =
            """
            Nesting of structs, arrays and maps; levels; log.schema.SchemaJson.MAX_DEPTH
            Column name; characters; log.schema.SchemaValidator.MAX_NAME_LENGTH
            Partition value; characters; log.partition.PartitionValues.MAX_VALUE_LENGTH
            Key of an option or table property; characters; log.feature.UserProperties.MAX_KEY_LENGTH
            Value of an option or table property; characters; log.feature.UserProperties.MAX_VALUE_LENGTH
            Line of the log; MB; log.json.Json.MAX_LINE_LENGTH
            Key in JSON; bytes; log.json.Json.MAX_NAME_LENGTH
            Nesting of JSON; levels; log.json.Json.MAX_DEPTH
            Number in JSON; digits; log.json.Json.MAX_NUMBER_LENGTH
            Text of an expression; characters; log.expr.SqlParser.MAX_LENGTH
            Nesting of an expression in text; levels; log.expr.SqlParser.MAX_DEPTH
            Nesting of an expression built in Java; levels; log.expr.Binder.MAX_DEPTH
            Size of an expression in text; operators and operands; log.expr.SqlParser.MAX_NODES
            Number in an expression; characters; log.expr.SqlLexer.MAX_NUMBER_LENGTH
            Text grown by `lpad`, `rpad` or `replace`; characters; log.expr.TextFunctions.MAX_GROWN_LENGTH
            One `RLIKE` match; steps; log.expr.BoundedRegex.MAX_STEPS
            Offset, or file of a consumer; bytes; flink.offset.Offset.MAX_LENGTH
            Parquet footer; MB; parquet.read.file.CheckedFooter.MAX_FOOTER_LENGTH
            Parquet page header; MB; parquet.read.file.ChunkInput.MAX_HEADER_LENGTH
            Nesting in a Parquet file; levels; parquet.FieldType.MAX_STORED_DEPTH
            """;

    @Test
    void theTableOfLimitsHasTheFiguresOfTheCode() throws ReflectiveOperationException {
        Map<String, String> inCode = new LinkedHashMap<>();
        for (String row : ROWS.lines().toList()) {
            String[] cells = row.split("; ");
            int limit = constant(cells[2]);
            int figure = cells[1].equals("MB") ? limit >> 20 : limit;
            inCode.put(cells[0], String.format(Locale.ROOT, "%,d %s", figure, cells[1]));
        }

        Map<String, String> onPage = new LinkedHashMap<>();
        DocExamples.page("limits.md")
                .text()
                .lines()
                .map(line -> line.split(" ?\\| "))
                .filter(cells -> cells.length > 2 && cells[2].matches("\\d.*"))
                .forEach(cells -> onPage.put(cells[1], cells[2]));

        assertThat(onPage).containsExactlyEntriesOf(inCode);
    }

    private static int constant(String name) throws ReflectiveOperationException {
        int dot = name.lastIndexOf('.');
        Field field =
                Class.forName("io.deltaj." + name.substring(0, dot))
                        .getDeclaredField(name.substring(dot + 1));
        field.setAccessible(true);
        return field.getInt(null);
    }
}
