package io.deltaj.testing;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.OptimisticTransaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.DataType;
import io.deltaj.testing.TestTables.Table;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** What another engine does to a table while a job runs on it. */
public final class OtherEngine {
    private OtherEngine() {}

    /** Commits changed metadata, as another engine would. */
    public static void alter(Path table, UnaryOperator<Metadata> change) {
        Table other = TestTables.open(table);
        other.alter(change);
        other.log().awaitMaintenance();
    }

    public static void addColumn(Path table, String name, DataType type) {
        alter(table, metadata -> metadata.withSchema(metadata.schema().add(name, type)));
    }

    /** Moves every file to a new name without changing data, and deletes the old ones at once. */
    public static void compactAndVacuum(Path table) throws IOException {
        DeltaLog log = DeltaLog.forTable(table.toString());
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
    public static void cleanUpLog(Path table) throws IOException {
        deleteLogBefore(table, checkpointLog(table));
    }

    /** Commits until there is a new log checkpoint, and returns its version. */
    public static long checkpointLog(Path table) {
        do {
            alter(table, metadata -> metadata.withDescription(UUID.randomUUID().toString()));
        } while (TestTables.open(table).snapshot().getVersion() % 10 != 0);
        return TestTables.open(table).snapshot().getVersion();
    }

    /** Leaves temporary files to the background threads that are writing them. */
    public static void deleteLogBefore(Path table, long version) throws IOException {
        String kept = String.format(Locale.ROOT, "%020d", version);
        for (String name : Folders.sizes(table.resolve("_delta_log")).keySet()) {
            if (name.startsWith("0") && name.compareTo(kept) < 0) {
                Files.deleteIfExists(table.resolve("_delta_log").resolve(name));
            }
        }
    }

    /** Rewrites the live rows of some files, as OPTIMIZE does. */
    public static void optimize(Table table, List<AddFile> files) {
        List<Action> actions = new ArrayList<>();
        files.forEach(file -> actions.add(file.remove(System.currentTimeMillis(), false)));
        table.write(table.writePlan(table.rowType()), table.read(table.readPlan(), files))
                .forEach(file -> actions.add(file.withDataChange(false)));
        table.commit("OPTIMIZE", actions);
    }

    /** Brings back the files of a version, as RESTORE does. */
    public static void restoreTo(Table table, long version) {
        table.commit("RESTORE", restoration(table, version));
    }

    /** Returns the actions of {@link #restoreTo} without committing them. */
    public static List<Action> restoration(Table table, long version) {
        List<AddFile> then = table.log().getSnapshotForVersionAsOf(version).getAllFiles();
        List<AddFile> now = table.files();
        List<Action> actions = new ArrayList<>();
        then.stream()
                .filter(file -> now.stream().noneMatch(other -> other.key().equals(file.key())))
                .forEach(file -> actions.add(file.withDataChange(true)));
        now.stream()
                .filter(file -> then.stream().noneMatch(other -> other.key().equals(file.key())))
                .forEach(file -> actions.add(file.remove(System.currentTimeMillis(), true)));
        return actions;
    }
}
