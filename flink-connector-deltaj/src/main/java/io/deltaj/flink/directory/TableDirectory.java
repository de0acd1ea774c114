package io.deltaj.flink.directory;

import io.deltaj.catalog.CatalogLink;
import io.deltaj.catalog.DatabaseEntry;
import io.deltaj.catalog.Metastore;
import io.deltaj.catalog.TableEntry;
import io.deltaj.catalog.TableName;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ObjectPath;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Turns the names in a {@link Metastore} into tables. The catalog, the procedures, the system
 * tables and the builders know a table only as the {@link TableRef} that a directory returns, which
 * always has a name.
 *
 * <p>It is serializable, because system tables that cover all tables run on the cluster. The
 * {@linkplain #isReserved reserved} databases are the same in every catalog, and hide a metastore's
 * own of those names. A table of {@link #PATH_DATABASE} has no entry.
 *
 * @param storageSettings those that all its tables get
 */
@Internal
public record TableDirectory(Metastore metastore, Map<String, String> storageSettings)
        implements Serializable {
    public static final String DEFAULT_DATABASE = "default";

    /** The database whose table names are paths. */
    public static final String PATH_DATABASE = "delta";

    /** The database of procedures and of the tables that describe the whole catalog. */
    public static final String SYSTEM_DATABASE = "sys";

    public TableDirectory {
        storageSettings = Map.copyOf(storageSettings);
        metastore = metastore.withStorageSettings(storageSettings);
    }

    public static boolean isReserved(String database) {
        return database.equals(PATH_DATABASE) || database.equals(SYSTEM_DATABASE);
    }

    /** Whether a name can be that of one folder, which lies in its parent. */
    public static boolean isFolderName(String name) {
        return WarehouseFolders.isFolderName(name);
    }

    /** Returns the name of a table that came from a directory. */
    public static ObjectPath nameOf(TableRef table) {
        return Objects.requireNonNull(table.name());
    }

    public TableDirectory withStorageSettings(Map<String, String> settings) {
        return new TableDirectory(metastore, settings);
    }

    /** Returns the databases in ascending order, without the reserved ones. */
    public List<String> databases() {
        return metastore.databases().stream().filter(name -> !isReserved(name)).sorted().toList();
    }

    /**
     * Returns the first database besides one's own in which a lookup finds something. A database
     * that this user may not look into is passed over, since it cannot be the one that is meant.
     */
    public Optional<String> otherDatabaseWhere(String own, Predicate<String> lookup) {
        String spelling = spellingOf(own);
        return SideLookup.unlessRefused(this::databases).stream()
                .flatMap(List::stream)
                .filter(other -> !other.equals(spelling))
                .filter(other -> SideLookup.unlessRefused(() -> lookup.test(other)).orElse(false))
                .findFirst();
    }

    /** Returns the Delta tables of this name in all databases that this user may look into. */
    public List<TableRef> tablesEverywhere(String name) {
        return SideLookup.unlessRefused(this::databases).stream()
                .flatMap(List::stream)
                .flatMap(database -> SideLookup.unlessRefused(() -> find(database, name)).stream())
                .flatMap(Optional::stream)
                .toList();
    }

    /** Returns false for a reserved database. */
    public boolean hasDatabase(String database) {
        return !isReserved(database) && metastore.hasDatabase(database);
    }

    /** Returns a database's name as {@link #databases} spells it. */
    public String spellingOf(String database) {
        return metastore.namesAreFolders()
                ? database
                : metastore.database(database).map(DatabaseEntry::name).orElse(database);
    }

    /** Returns the sorted names of a database's tables, Delta or not. */
    public List<String> tableNames(String database) {
        return isReserved(database)
                ? List.of()
                : metastore.tableNames(database).stream().sorted().toList();
    }

    /**
     * Returns the wanted Delta tables of a database, ordered by name, and touches no other table. A
     * table that cannot be read is listed too, so that its error does not hide the others.
     */
    public List<TableRef> tables(String database, Predicate<String> wanted) {
        return isReserved(database) ? List.of() : deltaTables(metastore.tables(database, wanted));
    }

    /** Like {@link #tables}, for one name in any spelling that the metastore accepts. */
    List<TableRef> tablesNamed(String database, String name) {
        return metastore.namesAreFolders()
                ? tables(database, name::equals)
                : deltaTables(metastore.table(new TableName(database, name)).stream().toList());
    }

    private List<TableRef> deltaTables(List<TableEntry> entries) {
        return entries.stream()
                .filter(TableEntry.Delta.class::isInstance)
                .sorted(Comparator.comparing(entry -> entry.name().table()))
                .map(this::registered)
                .toList();
    }

    /**
     * Finds an existing table by its name or, in {@link #PATH_DATABASE}, by its path.
     *
     * @throws NotDeltaException if the name stands for something else
     */
    public Optional<TableRef> find(String database, String name) {
        if (database.equals(PATH_DATABASE)) {
            return Optional.of(atPath(name)).filter(LogProbe::isTable);
        }
        return isReserved(database)
                ? Optional.empty()
                : metastore.table(new TableName(database, name)).map(this::registered);
    }

    /** Like {@link #find}, and also finds {@code t$rejected} once that has a log. */
    public Optional<TableRef> findWithLog(String database, String name) {
        return find(database, name)
                .or(
                        () ->
                                findOwnerOf(database, name)
                                        .map(RejectsName::of)
                                        .filter(RejectsName::exists));
    }

    /** Finds {@code t}, given the name {@code t$rejected}. */
    public Optional<TableRef> findOwnerOf(String database, String name) {
        return RejectsName.ownerOf(name).flatMap(owner -> find(database, owner));
    }

    /**
     * Returns a table where it is, or where {@link TableCreation} would create it. It changes
     * nothing.
     *
     * @param path the {@code 'path'} that a CREATE TABLE gives, if any
     * @throws IllegalArgumentException if no table can have this name, or this name and path
     */
    public TableRef locate(String database, String name, @Nullable Location path) {
        TableRef table =
                database.equals(PATH_DATABASE)
                        ? atPath(name)
                        : find(database, name).orElseGet(() -> place(database, name, path));
        TableCreation.checkName(table, name);
        if (path != null
                && !FolderOverlap.same(path, table.location())
                && !TableCreation.isPending(table)) {
            throw TableError.in(
                            table,
                            "the catalog cannot register a table at %s, because the name %s stands for this one",
                            path,
                            nameOf(table))
                    .as(IllegalArgumentException::new)
                    .remedy("Choose another name, or remove 'path'");
        }
        return table;
    }

    private TableRef place(String database, String name, @Nullable Location path) {
        if (!hasDatabase(database)) {
            throw new IllegalArgumentException(
                    "%s has no database `%s` that can hold tables. Use another, or run CREATE DATABASE."
                            .formatted(this, database));
        }
        TableName wanted = new TableName(database, name);
        TableEntry.Delta entry =
                path == null ? metastore.place(wanted) : metastore.placeExternal(wanted, path);
        boolean needsEntry = entry.external() || !metastore.namesAreFolders();
        return TableCreation.checkPlace(refer(entry, !needsEntry));
    }

    private TableRef registered(TableEntry entry) {
        if (entry instanceof TableEntry.Foreign foreign) {
            throw new NotDeltaException(metastore, foreign);
        }
        return refer((TableEntry.Delta) entry, true);
    }

    private TableRef refer(TableEntry.Delta entry, boolean registered) {
        return checked(TableRef.of(new CatalogLink(metastore, entry, registered), storageSettings));
    }

    private TableRef atPath(String path) {
        return checked(
                new TableRef(
                        new ObjectPath(PATH_DATABASE, path),
                        Location.parse(path),
                        storageSettings));
    }

    /** Refuses a misspelt storage setting. */
    private static TableRef checked(TableRef table) {
        return TableOptions.of(table, Map.of()).table();
    }

    /** Says where the names are kept, as the subject of a sentence. */
    @Override
    public String toString() {
        return metastore.toString();
    }
}
