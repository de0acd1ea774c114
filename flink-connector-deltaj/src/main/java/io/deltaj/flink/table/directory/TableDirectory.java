package io.deltaj.flink.table.directory;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.ObjectPath;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Where a catalog keeps the names of its databases and tables. The catalog, the procedures and the
 * system tables know a table only as the {@link TableRef} that a directory returns, which always
 * has a name.
 *
 * <p>An implementation is serializable, because system tables that cover all tables run on the
 * cluster. Its {@code toString} says where it is, for error messages. It holds no {@linkplain
 * #isReserved reserved} database: those are the same in every catalog, and it lists no tables for
 * them. A table of {@link #PATH_DATABASE} can still be created and dropped, but has no name to
 * keep.
 */
@Internal
public interface TableDirectory extends Serializable {
    String DEFAULT_DATABASE = "default";

    /** The database whose table names are paths. */
    String PATH_DATABASE = "delta";

    /** The database of procedures and of the tables that describe the whole catalog. */
    String SYSTEM_DATABASE = "sys";

    static boolean isReserved(String database) {
        return database.equals(PATH_DATABASE) || database.equals(SYSTEM_DATABASE);
    }

    /** Returns the name of a table that came from a directory. */
    static ObjectPath nameOf(TableRef table) {
        return Objects.requireNonNull(table.name());
    }

    /** Returns the storage settings that all its tables get. */
    Map<String, String> storageSettings();

    TableDirectory withStorageSettings(Map<String, String> settings);

    /** Returns the databases in ascending order, without the reserved ones. */
    List<String> databases();

    /** Returns false for a reserved database. */
    boolean hasDatabase(String database);

    /** Returns the comment and the properties of a database. */
    CatalogDatabase getDatabase(String database);

    /** Creates a database, or replaces its comment and its properties. */
    void putDatabase(String database, CatalogDatabase definition);

    /** Drops a database together with its tables. */
    void dropDatabase(String database);

    /**
     * Returns the wanted tables of a database, ordered by name, and touches no other table. A table
     * that cannot be read is listed too, so that its error does not hide the others.
     */
    List<TableRef> tables(String database, Predicate<String> wanted);

    /** Like {@link #find}, for a database that is not reserved. */
    Optional<TableRef> findInDatabase(String database, String name);

    /** Like {@link #locate}, for a database that is not reserved. */
    TableRef locateInDatabase(String database, String name);

    /**
     * Returns a new table at the {@code 'path'} that its CREATE TABLE gives.
     *
     * @throws IllegalArgumentException if the directory cannot keep the table there
     */
    TableRef placeAt(TableRef table, Location location);

    /**
     * Commits a table's first version, and makes the table known by its name. Returns false if the
     * table exists, which includes losing a race to create it.
     */
    boolean create(TableRef table, Supplier<Metadata> definition);

    void rename(TableRef table, String newName);

    /** Removes a table's name, and the files that the directory owns. */
    void drop(TableRef table);

    /** Finds an existing table by its name or, in {@link #PATH_DATABASE}, by its path. */
    default Optional<TableRef> find(String database, String name) {
        if (database.equals(PATH_DATABASE)) {
            return Optional.of(locate(database, name))
                    .filter(table -> LogProbe.isTable(table.storage(), table.location()));
        }
        return isReserved(database) ? Optional.empty() : findInDatabase(database, name);
    }

    /** Like {@link #find}, and also finds {@code t$rejected} once that has a log. */
    default Optional<TableRef> findWithLog(String database, String name) {
        return find(database, name)
                .or(
                        () ->
                                findOwnerOf(database, name)
                                        .map(RejectsName::of)
                                        .filter(RejectsName::exists));
    }

    /** Finds {@code t}, given the name {@code t$rejected}. */
    default Optional<TableRef> findOwnerOf(String database, String name) {
        return RejectsName.ownerOf(name).flatMap(owner -> find(database, owner));
    }

    /** Returns a table where it is, or where it would be created. */
    default TableRef locate(String database, String name) {
        return database.equals(PATH_DATABASE)
                ? tableAt(database, name, Location.parse(name))
                : locateInDatabase(database, name);
    }

    /** Refers to a table with this directory's storage settings, and refuses a misspelt setting. */
    default TableRef tableAt(String database, String name, Location location) {
        TableRef table = new TableRef(new ObjectPath(database, name), location, storageSettings());
        return TableOptions.of(table, Map.of()).table();
    }
}
