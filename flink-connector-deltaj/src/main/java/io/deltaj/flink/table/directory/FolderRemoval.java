package io.deltaj.flink.table.directory;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.ForeignFileGuard;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.reject.RejectsTable;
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
 * Deletes the folders of tables and databases in a {@link Warehouse}. It deletes a symbolic link
 * itself, and never follows one.
 */
final class FolderRemoval {

    private static final int BATCH_SIZE = 1000;

    private final Location root;
    private final Map<String, String> storageSettings;
    private final Storage storage;

    FolderRemoval(Location root, Map<String, String> storageSettings) {
        this.root = root;
        this.storageSettings = storageSettings;
        this.storage = new TableRef(null, root, storageSettings).storage();
    }

    /**
     * Deletes the folders of tables with their rejects, but spares any other Delta table within
     * one.
     */
    void removeTables(List<Location> tables) {
        tables.forEach(this::refuseForeignFiles);
        tables.forEach(this::remove);
    }

    /** Deletes a database's tables and then its folder. Refuses if it holds anything else. */
    void removeDatabase(Location folder) {
        try {
            if (!isLink(folder)) {
                removeTables(tablesIn(folder));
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
            if (!LogProbe.isTable(storage, child)) {
                throw new CatalogException(
                        "Database %s holds `%s`, which is no Delta table. Move or delete it first."
                                .formatted(database, child.name()));
            }
        }
        return children;
    }

    private void refuseForeignFiles(Location folder) {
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

    private void remove(Location folder) {
        try {
            if (isLink(folder)) {
                storage.delete(List.of(folder));
            } else {
                removeTree(folder, folder.child(RejectsTable.DIRECTORY));
            }
        } catch (IOException | UncheckedIOException e) {
            throw new DeltaException(
                    "Cannot delete all of %s: %s. Run the statement again."
                            .formatted(folder, TableError.reason(e)),
                    e);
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
        try (CloseableIterator<FileStatus> children = storage.list(folder, "")) {
            while (children.hasNext()) {
                FileStatus child = children.next();
                if (child.name().equals(LogPaths.DIRECTORY)) {
                    log = child;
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
        storage.deleteDirectory(folder);
    }
}
