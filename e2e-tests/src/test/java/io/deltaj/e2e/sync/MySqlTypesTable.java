package io.deltaj.e2e.sync;

import io.deltaj.e2e.harness.MySql;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The table {@code shop.types}, which has a column of each {@link MySqlType}. */
final class MySqlTypesTable {
    /** Which value a row has in every column. */
    enum Values {
        FIRST,
        SECOND,
        NULLS;

        String of(List<String> two) {
            return this == NULLS ? "NULL" : two.get(ordinal());
        }
    }

    private static final List<MySqlType> TYPES = MySqlType.ALL;

    private final MySql mysql;
    private final Map<Integer, Values> rows = new TreeMap<>();

    MySqlTypesTable(MySql mysql) {
        this.mysql = mysql;
        mysql.sql(
                "CREATE TABLE shop.types (id INT PRIMARY KEY, %s)"
                        .formatted(each(i -> column(i) + " " + TYPES.get(i).name())));
    }

    void insert(int id, Values values) {
        mysql.sql("INSERT INTO shop.types SET id = %d, %s".formatted(id, assignments(values)));
        rows.put(id, values);
    }

    void update(int id, int newId, Values values) {
        mysql.sql(
                "UPDATE shop.types SET id = %d, %s WHERE id = %d"
                        .formatted(newId, assignments(values), id));
        rows.remove(id);
        rows.put(newId, values);
    }

    void delete(int id) {
        mysql.sql("DELETE FROM shop.types WHERE id = " + id);
        rows.remove(id);
    }

    void assertMirrored(Mirror mirror) {
        Map<String, String> types = new LinkedHashMap<>(Map.of("id", "int"));
        IntStream.range(0, TYPES.size()).forEach(i -> types.put(column(i), TYPES.get(i).delta()));
        String table = mirror.table("shop", "types");
        SparkChecks.assertTypes(table, types);

        List<String> expected = new ArrayList<>();
        rows.forEach(
                (id, values) ->
                        expected.add(
                                "(%d, %s)"
                                        .formatted(
                                                id,
                                                each(
                                                        i ->
                                                                "CAST(%s AS %s)"
                                                                        .formatted(
                                                                                values.of(
                                                                                        TYPES.get(i)
                                                                                                .expected()),
                                                                                TYPES.get(i)
                                                                                        .delta())))));
        SparkChecks.assertSameRows(
                table,
                "VALUES %s AS t (%s)"
                        .formatted(String.join(", ", expected), String.join(", ", types.keySet())),
                List.copyOf(types.keySet()));
    }

    private static String assignments(Values values) {
        return each(i -> column(i) + " = " + values.of(TYPES.get(i).values()));
    }

    /** Names a column after its type, for the sake of a failure's message. */
    private static String column(int index) {
        return "c" + index + "_" + TYPES.get(index).name().replaceAll("\\W+", "_");
    }

    private static String each(IntFunction<String> text) {
        return IntStream.range(0, TYPES.size()).mapToObj(text).collect(Collectors.joining(", "));
    }
}
