package io.deltaj.flink.table.directory;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.StorageOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The folders of one catalog. New tables go to {@code <root>/<database>.db/<table>}. Also found are
 * database folders without {@code .db}, and tables directly in the root, where Spark keeps those of
 * {@code default}.
 */
@Internal
public final class Warehouse implements Serializable {
    public static final String DEFAULT_DATABASE = "default";

    /** The database whose table names are paths. */
    public static final String PATH_DATABASE = "delta";

    /** The database of procedures and of the tables that describe the whole catalog. */
    public static final String SYSTEM_DATABASE = "sys";

    private static final long serialVersionUID = 1L;
    private static final String SUFFIX = ".db";

    private final Location root;
    private final TreeMap<String, String> storageOptions;
    private transient @Nullable Storage storage;

    public Warehouse(Location root, Map<String, String> storageOptions) {
        this.root = root;
        this.storageOptions = new TreeMap<>(storageOptions);
    }

    public static boolean isReserved(String database) {
        return database.equals(PATH_DATABASE) || database.equals(SYSTEM_DATABASE);
    }

    public Location root() {
        return root;
    }

    public Map<String, String> storageOptions() {
        return Map.copyOf(storageOptions);
    }

    public Storage storage() {
        if (storage == null) {
            storage = Storage.of(StorageOptions.inThisProcess(storageOptions));
        }
        return storage;
    }

    /** Returns the databases that can hold tables, ascending; the reserved ones are not listed. */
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

    public boolean hasDatabase(String database) {
        return database.equals(DEFAULT_DATABASE) || !databaseFolders(database).isEmpty();
    }

    /** Returns the existing folders of a database, the one that takes new tables first. */
    public List<Location> databaseFolders(String database) {
        if (isReserved(database) || !isFolderName(database)) {
            return List.of();
        }
        List<Location> candidates = new ArrayList<>(List.of(root.child(database + SUFFIX)));
        if (!database.endsWith(SUFFIX) && !database.startsWith(".") && !database.startsWith("_")) {
            candidates.add(root.child(database));
        }
        return candidates.stream().filter(folder -> isFolder(folder) && !isTable(folder)).toList();
    }

    /** Returns the folder that a database has or would get. */
    public Location databaseLocation(String database) {
        checkFolderName("database", database);
        return databaseFolders(database).stream()
                .findFirst()
                .orElseGet(() -> root.child(database + SUFFIX));
    }

    /** Returns the names of a database's tables, ascending; none if there is no such database. */
    public List<String> tables(String database) {
        return tables(database, name -> true).stream().map(WarehouseTable::name).toList();
    }

    /**
     * Returns the wanted tables of a database by name, and looks into no other folder. A folder
     * that cannot be read counts as a table, so that its error does not hide the others.
     */
    public List<WarehouseTable> tables(String database, Predicate<String> wanted) {
        Map<String, WarehouseTable> tables = new TreeMap<>();
        for (Location parent : parentsOfTables(database)) {
            for (String name : folders(parent)) {
                if (wanted.test(name) && mayBeTable(parent.child(name))) {
                    tables.putIfAbsent(name, at(database, name, parent.child(name)));
                }
            }
        }
        return List.copyOf(tables.values());
    }

    private boolean mayBeTable(Location folder) {
        try {
            return isTable(folder);
        } catch (DeltaException unreadable) {
            return true;
        }
    }

    /** Finds a table that exists, by name or, in {@link #PATH_DATABASE}, by path. */
    public Optional<WarehouseTable> find(String database, String name) {
        List<Location> candidates;
        if (database.equals(PATH_DATABASE)) {
            candidates = List.of(Location.parse(name));
        } else if (isFolderName(name)) {
            candidates = parentsOfTables(database).stream().map(p -> p.child(name)).toList();
        } else {
            candidates = List.of();
        }
        return candidates.stream()
                .filter(this::isTable)
                .findFirst()
                .map(at -> at(database, name, at));
    }

    /** Returns a table where it is or would be created. */
    public WarehouseTable locate(String database, String name) {
        if (database.equals(PATH_DATABASE)) {
            return at(database, name, Location.parse(name));
        }
        checkFolderName("table", name);
        return find(database, name)
                .orElseGet(() -> at(database, name, databaseLocation(database).child(name)));
    }

    /** Whether a pattern of {@link #resolve} can stand for more than one table. */
    public static boolean isWildcard(String pattern) {
        TablePattern parsed = TablePattern.parse(pattern, DEFAULT_DATABASE);
        return parsed.database() == null || parsed.table() == null;
    }

    /**
     * Returns the tables that {@code db.t}, {@code t}, {@code delta.`path`}, {@code db.*} or {@code
     * *.*} stands for, ordered by name.
     *
     * @throws IllegalArgumentException if it names a database or a table that does not exist
     */
    public List<WarehouseTable> resolve(String pattern) {
        TablePattern parsed = TablePattern.parse(pattern, DEFAULT_DATABASE);
        String database = parsed.database();
        String table = parsed.table();
        if (database != null && table != null) {
            return List.of(find(database, table).orElseThrow(() -> missing("table", pattern)));
        }
        if (database != null && !hasDatabase(database)) {
            throw missing("database", database);
        }
        List<WarehouseTable> found = new ArrayList<>();
        for (String each : database == null ? databases() : List.of(database)) {
            found.addAll(tables(each, name -> table == null || name.equals(table)));
        }
        return found;
    }

    private IllegalArgumentException missing(String kind, String name) {
        return new IllegalArgumentException(
                "The catalog at %s has no %s %s. Write db.table, delta.`path`, db.* or *.*."
                        .formatted(root, kind, name));
    }

    private WarehouseTable at(String database, String name, Location location) {
        Map<String, String> options = new TreeMap<>(storageOptions);
        options.put(DeltaOptions.PATH.key(), location.toString());
        return new WarehouseTable(database, name, TableOptions.of(options));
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
                && !name.equals("_delta_log")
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
            throw unreadable(location, e);
        }
    }

    /** A table has a commit or a checkpoint, and their names start with a zero. */
    private boolean isTable(Location folder) {
        try (CloseableIterator<FileStatus> log = storage().list(folder.child("_delta_log"), "0")) {
            return log.hasNext() && log.next().name().startsWith("0");
        } catch (IOException | UncheckedIOException e) {
            throw unreadable(folder, e);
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
            throw unreadable(parent, e);
        }
    }

    private static DeltaException unreadable(Location location, Exception cause) {
        return new DeltaException(
                "Cannot read the folder %s: %s. Check the path and the permissions."
                        .formatted(location, cause),
                cause);
    }
}
