package io.deltaj.flink.directory;

import static java.util.stream.Collectors.partitioningBy;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.ForeignFileGuard;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.files.LogPaths;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.table.catalog.exceptions.CatalogException;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Deletes the folders of tables and databases below a root. It deletes a symbolic link itself, and
 * never follows one.
 */
final class FolderRemoval {

    private static final int BATCH_SIZE = 1000;
    private static final int MAX_PASSES = 3;

    private final Location root;
    private final Map<String, String> storageSettings;
    private final Storage storage;

    FolderRemoval(Location root, Map<String, String> storageSettings) {
        this.root = root;
        this.storageSettings = storageSettings;
        this.storage = new TableRef(null, root, storageSettings).storage();
    }

    /** Returns a removal for the folder that a metastore gave a managed table. */
    static FolderRemoval around(TableRef table) {
        return new FolderRemoval(table.location().parent(), table.storageSettings());
    }

    /**
     * Deletes the folders of tables with their rejects, but spares any other Delta table within
     * one.
     */
    void removeTables(List<Location> tables) {
        tables.forEach(this::refuseForeignFiles);
        tables.forEach(table -> remove(table, "Run the statement again"));
    }

    /**
     * Deletes a database's managed tables, the pointers to its external ones, and then its folder.
     * Refuses if it holds anything else.
     */
    void removeDatabase(Location folder) {
        try {
            if (!isLink(folder)) {
                Map<Boolean, List<Location>> byManaged =
                        tablesIn(folder).stream()
                                .collect(partitioningBy(child -> LogProbe.isTable(storage, child)));
                removeTables(byManaged.getOrDefault(true, List.of()));
                byManaged
                        .getOrDefault(false, List.of())
                        .forEach(external -> PointerFile.delete(storage, external));
                storage.delete(List.of(folder.child(DatabaseFile.NAME)));
            }
            storage.deleteDirectory(folder);
        } catch (IOException | UncheckedIOException e) {
            throw new CatalogException(
                    "Cannot delete %s: %s. Run the statement again."
                            .formatted(folder, TableError.reason(e)),
                    e);
        }
    }

    private List<Location> tablesIn(Location database) throws IOException {
        List<Location> children =
                storage.list(database, "").toList().stream()
                        .filter(child -> !child.name().equals(DatabaseFile.NAME))
                        .map(FileStatus::location)
                        .toList();
        for (Location child : children) {
            if (!LogProbe.isTable(storage, child) && !PointerFile.exists(storage, child)) {
                throw new CatalogException(
                        "Database %s holds `%s`, which is no Delta table. Move or delete it first."
                                .formatted(database, child.name()));
            }
        }
        return children;
    }

    void refuseForeignFiles(Location folder) {
        DeltaLog log = new TableRef(null, folder, storageSettings).open();
        Optional<ForeignFileGuard> suspected;
        try {
            suspected =
                    isLink(folder)
                            ? Optional.empty()
                            : ForeignFileGuard.suspectedIn(log, log.update().requireTable());
        } catch (DeltaException | IOException unreadable) {
            // A damaged table can be dropped. If the folder cannot be listed, remove() fails.
            return;
        }
        suspected.ifPresent(ForeignFileGuard::requireNone);
    }

    void remove(Location folder, String remedy) {
        try {
            if (isLink(folder)) {
                storage.delete(List.of(folder));
            } else {
                int passes = 0;
                do {
                    removeTree(folder, folder.child(TableFolder.REJECTS));
                } while (++passes < MAX_PASSES && hasLateCommit(folder));
            }
        } catch (IOException | UncheckedIOException e) {
            throw new DeltaException(
                    "Cannot delete all of %s: %s. %s."
                            .formatted(folder, TableError.reason(e), remedy),
                    e);
        }
    }

    /**
     * Whether a running job has committed during the removal. The log of a new table in the same
     * folder would have version 0.
     */
    private boolean hasLateCommit(Location folder) throws IOException {
        return LogProbe.isTable(storage, folder)
                && storage.status(LogPaths.commit(folder, 0)).isEmpty();
    }

    /** Deletes a table's log, and its folder if that is then empty. */
    void removeLog(Location folder) {
        Location log = folder.child(LogPaths.DIRECTORY);
        try {
            removeTree(log, log);
            storage.deleteDirectory(folder);
        } catch (IOException | UncheckedIOException e) {
            throw new DeltaException(
                    "Cannot delete %s: %s.".formatted(log, TableError.reason(e)), e);
        }
    }

    /** Whether a folder is a link. Throws if it is outside the warehouse or behind another link. */
    private boolean isLink(Location folder) throws IOException {
        String relative =
                root.relativize(folder)
                        .orElseThrow(() -> refuse(folder, "it is outside the warehouse"));
        Location at = root;
        boolean link = false;
        for (String name : relative.split("/", -1)) {
            if (link) {
                throw refuse(folder, "it lies behind the link " + at);
            }
            link = isLink(at, name);
            at = at.child(name);
        }
        return link;
    }

    /**
     * Lists the parent, since only a listing shows links. The file system may ignore letter case.
     */
    private boolean isLink(Location parent, String name) throws IOException {
        return storage.list(parent, "").toList().stream()
                .filter(child -> child.name().equalsIgnoreCase(name))
                .anyMatch(child -> child.kind() == FileStatus.Kind.LINK);
    }

    private DeltaException refuse(Location folder, String reason) {
        return new DeltaException(
                "The catalog at %s does not delete %s, because %s. Delete the folder yourself."
                        .formatted(root, folder, reason));
    }

    /**
     * Deletes the log last, so that an interrupted DROP leaves a table that can be dropped again.
     */
    private void removeTree(Location folder, Location rejects) throws IOException {
        List<Location> batch = new ArrayList<>();
        FileStatus log = null;
        Location note = null;
        try (CloseableIterator<FileStatus> children = storage.list(folder, "")) {
            while (children.hasNext()) {
                FileStatus child = children.next();
                if (child.name().equals(LogPaths.DIRECTORY)) {
                    log = child;
                } else if (child.name().equals(DropNote.NAME)) {
                    note = child.location();
                } else if (!child.isDirectory()) {
                    batch.add(child.location());
                } else if (child.location().equals(rejects)
                        || !storage.isDirectory(child.location().child(LogPaths.DIRECTORY))) {
                    removeTree(child.location(), rejects);
                }
                if (batch.size() == BATCH_SIZE) {
                    storage.delete(batch);
                    batch = new ArrayList<>();
                }
            }
        }
        storage.delete(batch);
        if (log != null && log.isDirectory()) {
            removeTree(log.location(), rejects);
        } else if (log != null) {
            storage.delete(List.of(log.location()));
        }
        if (note != null) {
            storage.delete(List.of(note));
        }
        storage.deleteDirectory(folder);
    }
}
