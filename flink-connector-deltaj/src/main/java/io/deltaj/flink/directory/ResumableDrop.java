package io.deltaj.flink.directory;

import io.deltaj.catalog.CatalogLink;
import io.deltaj.catalog.Metastore;
import io.deltaj.catalog.TableEntry;
import io.deltaj.catalog.TableName;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.Snapshot;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A drop that a job can finish after a crash at any point, when the table may have lost its name or
 * a part of its log. A {@link DropNote} then tells whose files are left.
 */
@Internal
public record ResumableDrop(TableDirectory directory) {
    /**
     * Drops a table as {@link NameChanges#drop} does.
     *
     * @param last the table's latest version
     */
    public void start(TableRef table, Snapshot last) {
        CatalogLink link = TableCreation.linkOf(table);
        if (link.leavesFilesToUs() || (metastore().namesAreFolders() && !link.entry().external())) {
            FolderRemoval.around(table).refuseForeignFiles(table.location());
            DropNote.write(table, last);
        }
        new NameChanges(directory).drop(table);
    }

    /** Whether the table with this id is partly deleted, so that its log may be unreadable. */
    public static boolean hasBegun(TableRef table, String tableId) {
        return DropNote.condemns(table, tableId);
    }

    /** Deletes what an interrupted {@link #start} has left of the table with this id. */
    public void resume(TableName name, String tableId) {
        Optional<TableRef> named = directory.find(name.database(), name.table());
        if (named.isPresent()) {
            if (DropNote.condemns(named.get(), tableId)) {
                new NameChanges(directory).drop(named.get());
            }
        } else if (directory.hasDatabase(name.database())
                && (metastore().namesAreFolders() || !metastore().deletesManagedFiles())) {
            for (Location folder : possibleFolders(name)) {
                CatalogLink link =
                        new CatalogLink(metastore(), TableEntry.Delta.managed(name, folder), false);
                TableRef table = TableRef.of(link, directory.storageSettings());
                if (DropNote.condemns(table, tableId)) {
                    new NameChanges(directory).deleteUnlessUsed(table, link);
                }
            }
        }
    }

    /** Returns those of {@code t}, {@code t-2} and so on that exist. */
    private List<Location> possibleFolders(TableName name) {
        Optional<Location> first =
                SideLookup.unlessRefused(() -> metastore().place(name).location());
        if (first.isEmpty()) {
            return List.of();
        }
        Location parent = first.get().parent();
        Pattern names = Pattern.compile(Pattern.quote(first.get().name()) + "(-\\d+)?");
        try {
            return new TableRef(null, parent, directory.storageSettings())
                    .storage().list(parent, "").toList().stream()
                            .filter(child -> names.matcher(child.name()).matches())
                            .map(FileStatus::location)
                            .toList();
        } catch (IOException | UncheckedIOException e) {
            throw LogProbe.unreadable(parent, e);
        }
    }

    private Metastore metastore() {
        return directory.metastore();
    }
}
