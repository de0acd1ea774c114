package io.deltaj.flink.table.directory;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.files.LogPaths;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A directory that is a folder, and needs no metastore. New tables go to {@code
 * <root>/<database>.db/<table>}. It also finds database folders without {@code .db}, and tables
 * directly in the root, where Spark keeps the tables of {@code default}.
 */
@Internal
public final class Warehouse implements TableDirectory {
    private static final long serialVersionUID = 1L;
    private static final String SUFFIX = ".db";

    private final Location root;
    private final TreeMap<String, String> storageSettings;
    private transient @Nullable Storage storage;

    public Warehouse(Location root, Map<String, String> storageSettings) {
        this.root = root;
        this.storageSettings = new TreeMap<>(storageSettings);
    }

    @Override
    public Map<String, String> storageSettings() {
        return Map.copyOf(storageSettings);
    }

    @Override
    public TableDirectory withStorageSettings(Map<String, String> settings) {
        return new Warehouse(root, settings);
    }

    @Override
    public List<String> databases() {
        Set<String> names = new TreeSet<>(Set.of(DEFAULT_DATABASE));
        for (String folder : folders(root)) {
            String name =
                    folder.endsWith(SUFFIX)
                            ? folder.substring(0, folder.length() - SUFFIX.length())
                            : folder;
            if (!databaseFolders(name).isEmpty()) {
                names.add(name);
            }
        }
        return List.copyOf(names);
    }

    @Override
    public boolean hasDatabase(String database) {
        return database.equals(DEFAULT_DATABASE) || !databaseFolders(database).isEmpty();
    }

    @Override
    public CatalogDatabase getDatabase(String database) {
        return DatabaseFile.read(storage(), databaseLocation(database));
    }

    @Override
    public void putDatabase(String database, CatalogDatabase definition) {
        DatabaseFile.write(storage(), databaseLocation(database), definition);
    }

    @Override
    public void dropDatabase(String database) {
        if (database.equals(DEFAULT_DATABASE)) {
            throw new CatalogException("The database `default` always exists. Drop its tables.");
        }
        databaseFolders(database).forEach(removal()::removeDatabase);
    }

    @Override
    public List<TableRef> tables(String database, Predicate<String> wanted) {
        Map<String, TableRef> tables = new TreeMap<>();
        for (Location parent : parentsOfTables(database)) {
            for (String name : folders(parent)) {
                if (wanted.test(name) && mayBeTable(parent.child(name))) {
                    tables.putIfAbsent(name, tableAt(database, name, parent.child(name)));
                }
            }
        }
        return List.copyOf(tables.values());
    }

    @Override
    public Optional<TableRef> findInDatabase(String database, String name) {
        if (!isFolderName(name)) {
            return Optional.empty();
        }
        return parentsOfTables(database).stream()
                .filter(parent -> isTable(parent.child(name)))
                .findFirst()
                .map(parent -> tableAt(database, name, parent.child(name)));
    }

    @Override
    public TableRef locateInDatabase(String database, String name) {
        checkFolderName("table", name);
        return findInDatabase(database, name)
                .orElseGet(() -> tableAt(database, name, databaseLocation(database).child(name)));
    }

    @Override
    public TableRef placeAt(TableRef table, Location location) {
        if (!location.equals(table.location())) {
            throw TableError.in(table, "the catalog cannot register a table at %s", location)
                    .as(IllegalArgumentException::new)
                    .remedy(
                            "Address that one as delta.`path`, or declare it with CREATE TEMPORARY TABLE. To copy its definition, write LIKE t (EXCLUDING OPTIONS)");
        }
        return table;
    }

    @Override
    public boolean create(TableRef table, Supplier<Metadata> definition) {
        return TableFolder.createIfAbsent(table.open(), definition);
    }

    @Override
    public void rename(TableRef table, String newName) {
        throw TableError.of(
                        TableDirectory.nameOf(table),
                        "cannot be renamed, because its name is its folder")
                .as(CatalogException::new)
                .remedy("Stop its jobs and move the folder, or copy it with CREATE TABLE AS");
    }

    @Override
    public void drop(TableRef table) {
        removal().removeTables(List.of(table.location()));
    }

    @Override
    public String toString() {
        return root.toString();
    }

    private Storage storage() {
        if (storage == null) {
            storage = new TableRef(null, root, storageSettings).storage();
        }
        return storage;
    }

    private FolderRemoval removal() {
        return new FolderRemoval(root, storageSettings);
    }

    /** Returns the existing folders of a database. The first one takes new tables. */
    private List<Location> databaseFolders(String database) {
        if (TableDirectory.isReserved(database) || !isFolderName(database)) {
            return List.of();
        }
        List<Location> candidates = new ArrayList<>(List.of(root.child(database + SUFFIX)));
        if (!database.endsWith(SUFFIX) && !database.startsWith(".") && !database.startsWith("_")) {
            candidates.add(root.child(database));
        }
        return candidates.stream().filter(folder -> isFolder(folder) && !isTable(folder)).toList();
    }

    /** Returns the folder that a database has or would get. */
    private Location databaseLocation(String database) {
        checkFolderName("database", database);
        return databaseFolders(database).stream()
                .findFirst()
                .orElseGet(() -> root.child(database + SUFFIX));
    }

    private List<Location> parentsOfTables(String database) {
        List<Location> parents = new ArrayList<>(databaseFolders(database));
        if (database.equals(DEFAULT_DATABASE)) {
            parents.add(root);
        }
        return parents;
    }

    private static boolean isFolderName(String name) {
        return !name.isBlank()
                && !name.equals(".")
                && !name.equals("..")
                && !name.equals(LogPaths.DIRECTORY)
                && name.chars().noneMatch(c -> c == '/' || c == '\\' || Character.isISOControl(c));
    }

    private static void checkFolderName(String kind, String name) {
        if (!isFolderName(name)) {
            throw new IllegalArgumentException(
                    ("`%s` cannot name a %s, because the name becomes one folder of the warehouse."
                                    + " Choose one without slashes or control characters, or address a table"
                                    + " by path as delta.`path`.")
                            .formatted(name, kind));
        }
    }

    private boolean isFolder(Location location) {
        try {
            return storage().isDirectory(location);
        } catch (IOException e) {
            throw LogProbe.unreadable(location, e);
        }
    }

    private boolean isTable(Location folder) {
        return LogProbe.isTable(storage(), folder);
    }

    private boolean mayBeTable(Location folder) {
        try {
            return isTable(folder);
        } catch (DeltaException unreadable) {
            return true;
        }
    }

    private List<String> folders(Location parent) {
        try {
            return storage().list(parent, "").toList().stream()
                    .filter(child -> child.kind() != FileStatus.Kind.FILE)
                    .map(FileStatus::name)
                    .filter(Warehouse::isFolderName)
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            throw LogProbe.unreadable(parent, e);
        }
    }
}
