package io.deltaj.e2e.sync;

import static io.deltaj.e2e.sync.PostgresSchema.BARE;
import static io.deltaj.e2e.sync.PostgresSchema.SHOP;
import static io.deltaj.e2e.sync.PostgresSchema.SPREAD;

import io.deltaj.e2e.harness.Postgres;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random DML and DDL on PostgreSQL. The seed decides the statements and their values. */
final class Workload {
    /** The kinds of change, and how often a round has each. */
    private enum Move {
        INSERT(70),
        UPDATE(70),
        DELETE(15),
        CHANGE_KEYS(25),
        TRANSACTION(10),
        ADD_COLUMN(3),
        ADD_COLUMN_WITH_DEFAULT(3),
        WIDEN(3),
        DROP_COLUMN(1),
        RENAME_COLUMN(1),
        TRUNCATE(2);

        final int count;

        Move(int count) {
            this.count = count;
        }
    }

    final List<PostgresTable> tables = new ArrayList<>();

    /** The table that Spark writes to as well. It is never truncated. */
    final PostgresTable shared;

    private final Postgres postgres;
    private final Random random;
    private int lastId;

    /** Makes the tables and rows for the snapshot. */
    Workload(Postgres postgres, long seed) {
        this.postgres = postgres;
        random = new Random(seed);
        postgres.sql(
                "SELECT setseed(" + random.nextDouble() + ")",
                "CREATE TYPE mood AS ENUM ('glad', 'sad')");
        for (PostgresSchema schema : PostgresSchema.values()) {
            postgres.sql("CREATE SCHEMA " + schema);
            create(schema, "items", true, concat(schema.types, schema.largeTypes));
        }
        tables.stream().filter(t -> t.schema == SPREAD).forEach(this::logWholeRows);
        create(SHOP, "types", true, PostgresType.OTHERS);
        create(SPREAD, "documents", true, List.of(PostgresType.INT, PostgresType.LARGE_TEXT));
        create(SHOP, "log", false, List.of(PostgresType.INT, PostgresType.TEXT));
        createPartitioned();
        shared = create(SHOP, "shared", true, List.of(PostgresType.INT, PostgresType.LARGE_TEXT));
    }

    /** PostgreSQL cannot widen a partition key, so this one is wide from the start. */
    private void createPartitioned() {
        PostgresTable table =
                new PostgresTable(
                        SHOP, "events", true, List.of(PostgresType.INT, PostgresType.TEXT));
        table.idType = PostgresType.BIGINT;
        postgres.sql(table.createStatement() + " PARTITION BY HASH (id)");
        for (int part = 0; part < 2; part++) {
            postgres.sql(
                    "CREATE TABLE %1$s_%2$d PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER %2$d)"
                            .formatted(table, part));
        }
        fill(table);
    }

    private void logWholeRows(PostgresTable table) {
        postgres.sql("ALTER TABLE " + table + " REPLICA IDENTITY FULL");
        table.logsWholeRows = true;
    }

    private static List<PostgresType> concat(List<PostgresType> first, List<PostgresType> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private PostgresTable create(
            PostgresSchema schema, String name, boolean hasKey, List<PostgresType> types) {
        PostgresTable table = new PostgresTable(schema, name, hasKey, types);
        postgres.sql(table.createStatement());
        return fill(table);
    }

    private PostgresTable fill(PostgresTable table) {
        tables.add(table);
        insertFullRow(table);
        for (int i = 0; i < 5; i++) {
            insert(table);
        }
        return table;
    }

    /** Makes one new table and every kind of move, slowly enough for checkpoints to cut in. */
    void playRound() throws InterruptedException {
        PostgresSchema schema = pick(List.of(SHOP, SPREAD, BARE));
        create(
                schema,
                "new" + tables.size(),
                true,
                List.of(pick(schema.types), pick(schema.largeTypes)));
        List<Move> moves = new ArrayList<>();
        for (Move move : Move.values()) {
            moves.addAll(Collections.nCopies(move.count, move));
        }
        Collections.shuffle(moves, random);
        for (Move move : moves) {
            play(move);
            Thread.sleep(30);
        }
    }

    /** Events tell a table's columns only with a row, so each table gets a last one. */
    void finish() {
        tables.forEach(this::insertFullRow);
    }

    private void play(Move move) {
        switch (move) {
            case INSERT -> insert(pick(tables));
            case UPDATE -> update(table(t -> t.hasKey));
            case DELETE -> delete(table(t -> t.hasKey));
            case CHANGE_KEYS -> changeKeys(table(PostgresTable::mayChangeKeys));
            case TRANSACTION -> transaction(table(PostgresTable::mayChangeKeys));
            case ADD_COLUMN -> addColumn(pick(tables), false);
            // Without the envelope, events do not tell a default.
            case ADD_COLUMN_WITH_DEFAULT -> addColumn(table(t -> t.schema != BARE), true);
            case WIDEN -> widen(table(t -> t.schema != BARE && !narrowColumns(t).isEmpty()));
            case DROP_COLUMN -> dropColumn(table(t -> t.columns.size() > 3));
            case RENAME_COLUMN ->
                    renameColumn(
                            table(
                                    t ->
                                            t.hasKey
                                                    && t.columns.size() > 3
                                                    && !smallColumns(t).isEmpty()));
            // Kafka keeps a truncate in order with the rows only in a topic of one partition.
            case TRUNCATE -> truncate(table(t -> t.schema != SPREAD && t != shared));
        }
    }

    private void insert(PostgresTable table) {
        insert(table, this::value);
    }

    private void insertFullRow(PostgresTable table) {
        insert(table, type -> pick(type.values()));
    }

    private void insert(PostgresTable table, Function<PostgresType, String> value) {
        postgres.sql(
                "INSERT INTO %s (id, %s) VALUES (%d, %s)"
                        .formatted(
                                table,
                                String.join(", ", table.columns.keySet()),
                                ++lastId,
                                table.columns.values().stream()
                                        .map(value)
                                        .collect(Collectors.joining(", "))));
    }

    /** Sets one column, so the large values of the others do not appear in the events. */
    private void update(PostgresTable table) {
        postgres.sql(
                "UPDATE %s SET %s WHERE %s"
                        .formatted(table, assignment(table), someRows(table, 3)));
    }

    private void delete(PostgresTable table) {
        postgres.sql("DELETE FROM %s WHERE %s".formatted(table, someRows(table, 2)));
    }

    /** Gives rows the lowest free ids, which other rows may have had before. */
    private void changeKeys(PostgresTable table) {
        for (int row = random.nextInt(2); row >= 0; row--) {
            postgres.sql(
                    "UPDATE %1$s SET id = (SELECT min(n) FROM generate_series(1, %2$d) n WHERE n NOT IN (SELECT id FROM %1$s))%3$s WHERE %4$s"
                            .formatted(
                                    table,
                                    lastId,
                                    random.nextBoolean() ? "" : ", " + assignment(table),
                                    someRows(table, 1)));
        }
    }

    private void transaction(PostgresTable table) {
        postgres.sql("BEGIN");
        insert(table);
        update(table);
        changeKeys(table);
        update(table(t -> t.hasKey));
        delete(table);
        postgres.sql(random.nextInt(4) == 0 ? "ROLLBACK" : "COMMIT");
    }

    private void truncate(PostgresTable table) {
        postgres.sql("BEGIN");
        insert(table);
        postgres.sql("TRUNCATE " + table);
        insert(table);
        postgres.sql("COMMIT");
    }

    private void addColumn(PostgresTable table, boolean withDefault) {
        String column = table.newColumnName();
        PostgresType type = pick(table.schema.types);
        postgres.sql(
                "ALTER TABLE %s ADD %s %s%s"
                        .formatted(
                                table,
                                column,
                                type.name(),
                                withDefault ? " DEFAULT " + type.values().get(0) : ""));
        table.columns.put(column, type);
    }

    private void widen(PostgresTable table) {
        String column = pick(narrowColumns(table));
        PostgresType wider;
        if (column.equals("id")) {
            wider = table.idType.wider().orElseThrow();
            table.idType = wider;
        } else {
            wider = table.columns.get(column).wider().orElseThrow();
            table.columns.put(column, wider);
        }
        postgres.sql("ALTER TABLE %s ALTER %s TYPE %s".formatted(table, column, wider.name()));
    }

    private void dropColumn(PostgresTable table) {
        String column = pick(List.copyOf(table.columns.keySet()));
        retire(table, column);
        postgres.sql("ALTER TABLE %s DROP %s".formatted(table, column));
        // Without a row between them, a drop and the next new column look like a rename.
        insertFullRow(table);
    }

    /** To the mirror this is a new column, which the update fills. */
    private void renameColumn(PostgresTable table) {
        String column = pick(smallColumns(table));
        String name = table.newColumnName();
        table.columns.put(name, retire(table, column));
        postgres.sql(
                "ALTER TABLE %s RENAME %s TO %s".formatted(table, column, name),
                "UPDATE %s SET id = id".formatted(table));
    }

    private PostgresType retire(PostgresTable table, String column) {
        insertFullRow(table);
        PostgresType type = table.columns.remove(column);
        table.formerColumns.put(column, type.delta());
        return type;
    }

    private static List<String> narrowColumns(PostgresTable table) {
        return Stream.concat(
                        Stream.of(Map.entry("id", table.idType)), table.columns.entrySet().stream())
                .filter(column -> column.getValue().wider().isPresent())
                .map(Map.Entry::getKey)
                .toList();
    }

    private static List<String> smallColumns(PostgresTable table) {
        return table.columns.keySet().stream()
                .filter(column -> !PostgresType.LARGE.contains(table.columns.get(column)))
                .toList();
    }

    private String assignment(PostgresTable table) {
        String column = pick(List.copyOf(table.columns.keySet()));
        return column + " = " + value(table.columns.get(column));
    }

    private String someRows(PostgresTable table, int atMost) {
        return "id IN (SELECT id FROM %s ORDER BY md5(id || '%d') LIMIT %d)"
                .formatted(table, random.nextInt(), 1 + random.nextInt(atMost));
    }

    private String value(PostgresType type) {
        return random.nextInt(6) == 0 ? "NULL" : pick(type.values());
    }

    private PostgresTable table(Predicate<PostgresTable> fits) {
        return pick(tables.stream().filter(fits).toList());
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
