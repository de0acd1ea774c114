package io.deltaj.e2e.turns;

import static java.util.stream.Collectors.joining;

import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.e2e.turns.Model.Column;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs statements on one table in one engine's dialect, and records each. */
abstract class Player {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    final String table;
    private final String engineName;
    private final List<String> statements;

    Player(String engineName, String table, List<String> statements) {
        this.engineName = engineName;
        this.table = table;
        this.statements = statements;
    }

    /** Runs a statement to its end, and returns its rows as sorted lines. */
    final List<String> run(String statement) {
        statements.add(engineName + "> " + statement);
        return execute(statement);
    }

    abstract List<String> execute(String statement);

    abstract String type(ColumnType type);

    abstract String string(String text);

    abstract String array(String elements);

    abstract String map(String keyAndValue);

    abstract String row(String fields);

    /** Returns how this engine answers {@code NaN > x}. */
    abstract boolean isNanGreatest();

    /** Creates the table, empty or with a query's rows. */
    abstract void create(Model model, List<Property> properties, String query);

    abstract void replace(Model model, List<Property> properties, String query);

    abstract void upsert(Model model, String query);

    /** Replaces the partitions that get rows if dynamic, and else all that the clause matches. */
    abstract void overwrite(boolean dynamic, String partitionClause, String query);

    abstract void truncate();

    abstract void set(Property property);

    abstract void addColumn(Column column);

    abstract void renameColumn(Column column, String name);

    abstract void dropColumn(Column column);

    abstract void widenColumn(Column column, ColumnType type);

    abstract void optimize(List<Column> zorderBy);

    /** Vacuums with a retention of zero. */
    abstract void vacuum();

    abstract void restore(long version);

    /** Returns what stands after FROM to read a version. */
    abstract String asOf(long version);

    /** Returns what stands after FROM to read the change feed from a version on. */
    abstract String changesFrom(long version);

    static String quote(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    static String names(List<Column> columns) {
        return columns.stream().map(column -> quote(column.name())).collect(joining(", "));
    }

    static String partitionedBy(Model model) {
        return model.partitionColumns.isEmpty()
                ? ""
                : model.partitionColumns.stream()
                        .map(Player::quote)
                        .collect(joining(", ", " PARTITIONED BY (", ")"));
    }

    final String declare(Column column) {
        return quote(column.name()) + ' ' + type(column.type());
    }

    final String literal(ColumnType type, Object value) {
        return "CAST(" + (value == null ? "NULL" : uncast(type, value)) + " AS " + type(type) + ')';
    }

    String uncast(ColumnType type, Object value) {
        if (value instanceof byte[] bytes) {
            return "X'" + HexFormat.of().formatHex(bytes) + "'";
        } else if (value instanceof Instant instant) {
            return uncast(type, LocalDateTime.ofInstant(instant, ZoneOffset.UTC));
        } else if (value instanceof LocalDateTime time) {
            return "TIMESTAMP '" + TIME.format(time) + "'";
        } else if (value instanceof Map<?, ?> map) {
            Map.Entry<?, ?> only = map.entrySet().iterator().next();
            return map(pair(ColumnType.STRING, only.getKey(), ColumnType.INT, only.getValue()));
        } else if (value instanceof List<?> list) {
            return type == ColumnType.ROW
                    ? row(pair(ColumnType.INT, list.get(0), ColumnType.STRING, list.get(1)))
                    : array(
                            list.stream()
                                    .map(s -> literal(ColumnType.STRING, s))
                                    .collect(joining(", ")));
        }
        return string(value.toString());
    }

    private String pair(ColumnType firstType, Object first, ColumnType secondType, Object second) {
        return literal(firstType, first) + ", " + literal(secondType, second);
    }

    @Override
    public final String toString() {
        return engineName;
    }
}
