package io.deltaj.flink.directory;

import io.deltaj.catalog.CatalogLink;
import io.deltaj.catalog.Metastore;
import io.deltaj.catalog.TableEntry;
import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Renames and drops what a {@link TableDirectory} holds, and deletes the files that it owns. */
@Internal
public record NameChanges(TableDirectory directory) {
    private static final Logger LOG = LoggerFactory.getLogger(NameChanges.class);

    /** Moves no file. Returns false if the new name is taken. */
    public boolean rename(TableRef table, String newName) {
        TableCreation.checkName(table, newName);
        CatalogLink link = table.link();
        if (link == null) {
            throw Warehouse.cannotRename(TableDirectory.nameOf(table));
        }
        return metastore().renameTable(link.entry(), newName);
    }

    /** Removes a table's name, and the files of a managed table unless another entry uses them. */
    public void drop(TableRef table) {
        CatalogLink link = table.link();
        if (link == null) {
            dropByPath(table);
        } else if (dropName(table, link.entry())) {
            // Listed only now, since the table may have been renamed before its name was dropped.
            deleteUnlessUsed(table, link);
        }
    }

    /** Deletes the files of a managed table that has lost its name. */
    void deleteUnlessUsed(TableRef table, CatalogLink link) {
        String database = link.entry().name().database();
        List<TableEntry> others;
        Optional<Location> place;
        try {
            others = metastore().tables(database);
            place = new FolderUsers(metastore()).placeOf(database);
        } catch (DeltaException e) {
            throw TableError.of(
                            link,
                            "is dropped, but its files stay, because other tables may use them: %s",
                            e.getMessage())
                    .causedBy(e)
                    .remedy("If none does, delete %s yourself", table);
        }
        deleteFiles(table, others, place);
    }

    /**
     * Returns whether the table's files are left to delete. The name goes first, so that a user who
     * may not drop the table deletes none of its files.
     */
    private boolean dropName(TableRef table, TableEntry.Delta entry) {
        // Without a log, nothing says that the files in the folder are the table's.
        if (!TableCreation.linkOf(table).leavesFilesToUs() || !LogProbe.isTable(table)) {
            metastore().dropTable(entry);
            return false;
        }
        FolderRemoval.around(table).refuseForeignFiles(table.location());
        // After a rival's drop, name and folder may be those of a new table, even an external one.
        // A metastore cannot tell that entry from the old one, so the table's id must.
        DeltaLog log = table.open();
        Optional<String> id = LogProbe.idOf(log);
        if (!metastore().table(entry.name()).equals(Optional.of(entry))
                || !metastore().dropTable(entry)) {
            return false;
        }
        Optional<String> now = LogProbe.idOf(log);
        boolean same = now.isPresent() ? now.equals(id) : LogProbe.isTable(table);
        if (!same) {
            LOG.warn(
                    "Dropped {}. The files in {} stay, because they may be a newer table's",
                    entry.name(),
                    table);
        }
        return same;
    }

    /**
     * Deletes a dropped table's folder, unless other tables are in it.
     *
     * @param place the folder that takes the managed tables of its database
     */
    private static void deleteFiles(
            TableRef table, List<TableEntry> others, Optional<Location> place) {
        Location folder = table.location();
        Optional<String> user =
                others.stream()
                        .filter(other -> FolderUsers.losesFilesWith(folder, other))
                        .findFirst()
                        .map(other -> "table " + other.name())
                        .or(
                                () ->
                                        place.filter(it -> FolderOverlap.covers(folder, it))
                                                .map(it -> "its whole database"));
        if (user.isPresent()) {
            LOG.warn(
                    "Dropped {}. Its files stay, because {} uses {}",
                    table.name(),
                    user.get(),
                    folder);
        } else {
            FolderRemoval.around(table)
                    .remove(folder, "The table is dropped, so delete the rest yourself");
        }
    }

    private void dropByPath(TableRef table) {
        if (!metastore().namesAreFolders()) {
            throw new DeltaException(
                    "%s does not delete %s, because that is a path and not one of its names. Drop the table by its name, or delete the folder yourself."
                            .formatted(directory, table));
        }
        ObjectPath path = TableDirectory.nameOf(table);
        TableName name = new TableName(path.getDatabaseName(), path.getObjectName());
        metastore().dropTable(TableEntry.Delta.managed(name, table.location()));
    }

    /**
     * Drops a database. With {@code cascade} it first drops the tables, unless one of them is not
     * Delta.
     */
    public void dropDatabase(String database, boolean cascade) {
        if (directory.spellingOf(database).equals(TableDirectory.DEFAULT_DATABASE)) {
            throw new CatalogException("The database `default` always exists. Drop its tables.");
        }
        if (cascade && metastore() instanceof Warehouse warehouse) {
            warehouse.dropWithTables(database);
            return;
        }
        if (cascade) {
            dropTables(database);
        }
        metastore().dropDatabase(database);
    }

    private void dropTables(String database) {
        List<TableEntry.Delta> entries = new ArrayList<>();
        for (TableEntry entry : metastore().tables(database)) {
            if (entry instanceof TableEntry.Foreign foreign) {
                throw TableError.of(
                                foreign.name(),
                                "in %s is %s, so nothing of the database was dropped",
                                directory,
                                foreign.kind())
                        .remedy("Drop it first, with a catalog for its format");
            }
            entries.add((TableEntry.Delta) entry);
        }
        List<TableEntry> external =
                List.copyOf(entries.stream().filter(TableEntry.Delta::external).toList());
        Optional<Location> place = new FolderUsers(metastore()).placeOf(database);
        for (TableEntry.Delta entry : entries) {
            TableRef table =
                    TableRef.of(
                            new CatalogLink(metastore(), entry, true), directory.storageSettings());
            if (dropName(table, entry)) {
                deleteFiles(table, external, place);
            }
        }
    }

    private Metastore metastore() {
        return directory.metastore();
    }
}
