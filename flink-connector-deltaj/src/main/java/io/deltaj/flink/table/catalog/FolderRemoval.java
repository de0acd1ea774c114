package io.deltaj.flink.table.catalog;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.OlderFiles;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Deletes a folder of the warehouse. A link is deleted itself, and never followed. */
final class FolderRemoval {
    private static final String LOG = "_delta_log";
    private static final int BATCH_SIZE = 1000;

    private final Warehouse warehouse;
    private final Storage storage;

    FolderRemoval(Warehouse warehouse) {
        this.warehouse = warehouse;
        this.storage = warehouse.storage();
    }

    /** Deletes the folders of tables, but spares any other Delta table that lies within one. */
    void remove(List<Location> tables) {
        tables.forEach(this::refuseForeignFiles);
        tables.forEach(this::remove);
    }

    private void refuseForeignFiles(Location folder) {
        DeltaLog log = DeltaLog.open(folder, storage);
        Optional<OlderFiles> suspected;
        try {
            suspected =
                    isLink(folder)
                            ? Optional.empty()
                            : OlderFiles.suspectedIn(log, log.update().requireTable());
        } catch (DeltaException | IOException unreadable) {
            // A damaged table can be dropped. The removal reports a folder that cannot be listed.
            return;
        }
        suspected.ifPresent(OlderFiles::requireNone);
    }

    private void remove(Location folder) {
        try {
            if (isLink(folder)) {
                storage.delete(List.of(folder));
            } else {
                removeTree(folder);
            }
        } catch (IOException | UncheckedIOException e) {
            throw new DeltaException(
                    "Cannot delete all of %s: %s. Run the statement again.".formatted(folder, e),
                    e);
        }
    }

    /** Whether a folder is a link. It must lie in the warehouse, and not behind another link. */
    boolean isLink(Location folder) throws IOException {
        String relative =
                warehouse
                        .root()
                        .relativize(folder)
                        .orElseThrow(() -> refuse(folder, "it is outside the warehouse"));
        Location at = warehouse.root();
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

    /** Only a listing shows links. A file system may match the name in another letter case. */
    private boolean isLink(Location parent, String name) throws IOException {
        return storage.list(parent, "").toList().stream()
                .filter(child -> child.name().equalsIgnoreCase(name))
                .anyMatch(child -> child.kind() == FileStatus.Kind.LINK);
    }

    private DeltaException refuse(Location folder, String reason) {
        return new DeltaException(
                "The catalog at %s does not delete %s, because %s. Delete the folder yourself."
                        .formatted(warehouse.root(), folder, reason));
    }

    /** The log goes last, so that an interrupted DROP leaves a table that can be dropped again. */
    private void removeTree(Location folder) throws IOException {
        List<Location> batch = new ArrayList<>();
        FileStatus log = null;
        try (CloseableIterator<FileStatus> children = storage.list(folder, "")) {
            while (children.hasNext()) {
                FileStatus child = children.next();
                if (child.name().equals(LOG)) {
                    log = child;
                } else if (!child.isDirectory()) {
                    batch.add(child.location());
                } else if (!storage.isDirectory(child.location().child(LOG))) {
                    removeTree(child.location());
                }
                if (batch.size() == BATCH_SIZE) {
                    storage.delete(batch);
                    batch = new ArrayList<>();
                }
            }
        }
        storage.delete(batch);
        if (log != null && log.isDirectory()) {
            removeTree(log.location());
        } else if (log != null) {
            storage.delete(List.of(log.location()));
        }
        storage.deleteDirectory(folder);
    }
}
