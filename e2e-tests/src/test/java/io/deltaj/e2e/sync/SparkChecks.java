package io.deltaj.e2e.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.RowText;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What Spark must find in a mirrored table. */
final class SparkChecks {
    private SparkChecks() {}

    static void assertTypes(String table, Map<String, String> expected) {
        Map<String, String> types = new HashMap<>();
        Spark.sql("DESCRIBE %s", table)
                .forEach(column -> types.put((String) column.get(0), (String) column.get(1)));
        assertThat(types).as("the types of " + table).containsExactlyInAnyOrderEntriesOf(expected);
    }

    /** Compares by the first column, which is unique, so that a failure names the wrong values. */
    static void assertSameRows(String table, String expectedTable, List<String> columns) {
        String query = "SELECT " + String.join(", ", columns) + " FROM %s ORDER BY 1";
        List<List<Object>> rows = Spark.sql(query, table);
        List<List<Object>> expected = Spark.sql(query, expectedTable);
        assertThat(ids(rows)).as("the ids of " + table).containsExactlyElementsOf(ids(expected));
        List<String> differences = new ArrayList<>();
        for (int row = 0; row < rows.size(); row++) {
            for (int column = 0; column < columns.size(); column++) {
                String is = text(rows.get(row).get(column));
                String was = text(expected.get(row).get(column));
                if (!is.equals(was)) {
                    differences.add(
                            "%s of row %s is %.80s, not %.80s"
                                    .formatted(columns.get(column), rows.get(row).get(0), is, was));
                }
            }
        }
        assertThat(differences).as("the wrong values of " + table).isEmpty();
    }

    private static List<String> ids(List<List<Object>> rows) {
        return rows.stream().map(row -> String.valueOf(row.get(0))).toList();
    }

    private static String text(Object value) {
        return RowText.of(Collections.singletonList(value));
    }
}
