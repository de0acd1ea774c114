package io.deltaj.flink.sink;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.OptimisticTransaction;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.DataType;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Small tables for the sink's tests: their rows, and what other engines do to them. */
public final class Tables {
    /** {@code id INT, city STRING}. */
    static final RowType CALLS = TestTables.rowType("id INT, city STRING");

    private Tables() {}

    public static GenericRowData row(Object... values) {
        return GenericRowData.of(
                Arrays.stream(values)
                        .map(
                                value ->
                                        value instanceof String text
                                                ? StringData.fromString(text)
                                                : value)
                        .toArray());
    }

    /** Returns rows of {@link #CALLS} with these ids. */
    static RowData[] calls(int... ids) {
        return Arrays.stream(ids).mapToObj(id -> row(id, "city" + id % 3)).toArray(RowData[]::new);
    }

    public static Snapshot latest(Path table) {
        return log(table).update();
    }

    static DeltaLog log(Path table) {
        return DeltaLog.forTable(table.toString());
    }

    /** Returns the rows as sorted JSON arrays. */
    public static List<String> rows(Path table) {
        return rows(table, latest(table));
    }

    static List<String> rows(Path table, Snapshot snapshot) {
        return TestTables.open(table).lines(snapshot);
    }

    /** Returns the sorted values of the first column, an integer. */
    static List<Integer> ids(Path table) {
        return rows(table).stream()
                .map(row -> Integer.valueOf(row.split("[\\[,\\]]")[1]))
                .sorted()
                .toList();
    }

    /** Runs a batch job. */
    static void insert(DeltaSinkBuilder sink, RowData... rows) throws Exception {
        try (SinkHarness job = SinkHarness.batch(sink.build())) {
            job.start(1).write(rows).endInput();
        }
    }

    /** Commits changed metadata, as another engine would. */
    static void alter(Path table, UnaryOperator<Metadata> change) {
        DeltaLog log = log(table);
        OptimisticTransaction transaction = log.startTransaction();
        transaction.updateMetadata(change.apply(log.snapshot().getMetadata()));
        transaction.commit(List.of(), Operation.of("ALTER TABLE"));
        log.awaitMaintenance();
    }

    static void addColumn(Path table, String name, DataType type) {
        alter(table, metadata -> metadata.withSchema(metadata.schema().add(name, type)));
    }

    /** Moves every file to a new name without changing data, and deletes the old ones at once. */
    static void compactAndVacuum(Path table) throws IOException {
        DeltaLog log = log(table);
        OptimisticTransaction transaction = log.startTransaction();
        List<Action> actions = new ArrayList<>();
        for (AddFile file : log.snapshot().getAllFiles()) {
            String name = UUID.randomUUID() + ".parquet";
            Files.move(Path.of(log.root().resolveUri(file.path()).path()), table.resolve(name));
            actions.add(file.remove(System.currentTimeMillis(), false));
            actions.add(
                    AddFile.of(name, file.partitionValues(), file.size(), 0)
                            .withStats(file.stats())
                            .withDataChange(false));
        }
        transaction.commit(actions, Operation.of("OPTIMIZE"));
        log.awaitMaintenance();
    }

    /** Commits until there is a new log checkpoint, and deletes the log before it. */
    static void cleanUpLog(Path table) throws IOException {
        do {
            alter(table, metadata -> metadata.withDescription(UUID.randomUUID().toString()));
        } while (latest(table).getVersion() % 10 != 0);
        String kept = String.format(Locale.ROOT, "%020d", latest(table).getVersion());
        for (Path file : files(table.resolve("_delta_log"), "")) {
            if (file.getFileName().toString().compareTo(kept) < 0) {
                Files.delete(file);
            }
        }
    }

    static List<Path> dataFiles(Path table) throws IOException {
        return files(table, ".parquet").stream()
                .filter(file -> !file.toString().contains("_delta_log"))
                .toList();
    }

    private static List<Path> files(Path folder, String suffix) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> Files.isRegularFile(file) && file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }
}
