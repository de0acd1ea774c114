package io.deltaj.flink.data.file;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.history.Timeline;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps DROP TABLE and vacuum from deleting foreign files: files of another format that were in the
 * folder when a table was created there without {@link TableFolder}'s check. A file is foreign if
 * it is older than the table, is not named like one of deltaj's, and is not in the log.
 */
@Internal
public final class ForeignFileGuard {
    private final DeltaLog log;
    private final Snapshot table;
    private final long created;

    private ForeignFileGuard(DeltaLog log, Snapshot table, long created) {
        this.log = log;
        this.table = table;
        this.created = created;
    }

    /**
     * Returns empty if the log rules out foreign files, or has no creation time to recognize them
     * by.
     */
    public static Optional<ForeignFileGuard> suspectedIn(DeltaLog log, Snapshot table) {
        Optional<VersionLog> creation = log.readCommit(0);
        Optional<Long> created;
        if (creation.isPresent()) {
            created =
                    creation.get()
                            .getCommitInfo()
                            .filter(ForeignFileGuard::isUnchecked)
                            .map(CommitInfo::timestamp);
        } else {
            // Trust the creation time only if no retained commit is older. Spark's REPLACE TABLE
            // resets it, which makes the table's own files look older than the table.
            Timeline retained = new Timeline(table.state());
            created =
                    Optional.ofNullable(table.getMetadata().createdTime())
                            .filter(
                                    time ->
                                            time
                                                    <= retained.timestampOf(
                                                            retained.earliestCommit()));
        }
        return created.map(time -> new ForeignFileGuard(log, table, time));
    }

    /**
     * Whether deltaj's DDL or sink created the table without checking the folder. Only those record
     * {@code partitionBy} and have an engine name that starts with deltaj.
     */
    private static boolean isUnchecked(CommitInfo creation) {
        String engine = creation.engineInfo();
        return engine != null
                && engine.startsWith("deltaj")
                && creation.operationParameters().containsKey("partitionBy")
                && !creation.operationParameters().containsKey(TableFolder.CHECKED);
    }

    /** Throws if the table's folder holds a foreign file. */
    public void requireNone() {
        Set<Location> older = new LinkedHashSet<>();
        try {
            new FolderWalk(log.storage(), this::isOwnFolderOrNestedTable)
                    .forEach(
                            log.root(),
                            file -> {
                                if (mayBeForeign(file.location()) && isOlder(file)) {
                                    older.add(file.location());
                                }
                            });
        } catch (IOException | UncheckedIOException e) {
            throw cannotCheck(e);
        }
        if (!older.isEmpty()) {
            removeKnown(table.scanWithoutStats(), older);
            removeKnown(table.tombstones(), older);
        }
        if (!older.isEmpty()) {
            throw refusal(older.iterator().next());
        }
    }

    private void removeKnown(CloseableIterator<? extends FileAction> known, Set<Location> older) {
        try (known) {
            known.forEachRemaining(file -> older.remove(log.root().resolveUri(file.path())));
        }
    }

    /** Throws if any of these files is foreign. The caller has checked that none is in the log. */
    public void requireNoneAmong(List<Location> unknown) {
        try {
            for (Location file : unknown) {
                if (mayBeForeign(file)
                        && log.storage().status(file).filter(this::isOlder).isPresent()) {
                    throw refusal(file);
                }
            }
        } catch (IOException | UncheckedIOException e) {
            throw cannotCheck(e);
        }
    }

    /** Nested Delta tables are never deleted, so their files do not matter. */
    private boolean isOwnFolderOrNestedTable(FileStatus entry) throws IOException {
        return entry.isDirectory()
                && (TableFolder.OWN_FOLDERS.contains(entry.name())
                        || log.storage().isDirectory(entry.location().child(LogPaths.DIRECTORY)));
    }

    /** Hidden files are markers and checksums, which a table converted from Parquet has too. */
    private static boolean mayBeForeign(Location file) {
        String name = file.name();
        return !name.startsWith("_") && !name.startsWith(".") && !TableFolder.isOwnName(name);
    }

    private boolean isOlder(FileStatus file) {
        return file.modificationTime() < created;
    }

    private DeltaException refusal(Location file) {
        return TableError.of(
                        log.root(),
                        "shares its folder with files that are older than the table and unknown to its log, such as %s. They may be another table's, so nothing was deleted",
                        file)
                .remedy("Move them away or delete them, and run this again");
    }

    private DeltaException cannotCheck(Exception cause) {
        return TableError.cannot("look for other tables' files in", log.root(), "%s", cause)
                .causedBy(cause)
                .remedy("Check your access to it");
    }
}
