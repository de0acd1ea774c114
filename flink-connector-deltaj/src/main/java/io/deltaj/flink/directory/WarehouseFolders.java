package io.deltaj.flink.directory;

import io.deltaj.catalog.TableName;
import io.deltaj.common.Threads;
import io.deltaj.log.files.LogPaths;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Maps the names of a {@link Warehouse} to folders. New tables go to {@code
 * <root>/<database>.db/<table>}. It also finds database folders without {@code .db}, and tables
 * directly in the root, where Spark keeps the tables of {@code default}.
 */
record WarehouseFolders(Location root, Storage storage) {
    private static final String SUFFIX = ".db";
    private static final int PROBES_AT_ONCE = 16;

    /** Returns the names of the databases, with {@code default}, in ascending order. */
    List<String> databases() {
        Set<String> names = new TreeSet<>(Set.of(TableDirectory.DEFAULT_DATABASE));
        for (String folder : childrenOf(root)) {
            String name =
                    folder.endsWith(SUFFIX)
                            ? folder.substring(0, folder.length() - SUFFIX.length())
                            : folder;
            // A folder that is closed to this user must not hide the others.
            if (SideLookup.unlessRefused(() -> !databaseFolders(name).isEmpty()).orElse(true)) {
                names.add(name);
            }
        }
        return List.copyOf(names);
    }

    /** Returns the folders that a table of this name may be in, in order of precedence. */
    Stream<Location> foldersOf(TableName name) {
        if (!isFolderName(name.table())) {
            return Stream.empty();
        }
        return parentsOfTables(name.database()).stream().map(parent -> parent.child(name.table()));
    }

    /** Returns the folder that a new table of this name gets. */
    Location newTable(TableName name) {
        checkFolderName("table", name.table());
        return databaseLocation(name.database()).child(name.table());
    }

    /** Returns the existing folders of a database. The first one takes new tables. */
    List<Location> databaseFolders(String database) {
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
    Location databaseLocation(String database) {
        checkFolderName("database", database);
        return databaseFolders(database).stream()
                .findFirst()
                .orElseGet(() -> root.child(database + SUFFIX));
    }

    List<Location> parentsOfTables(String database) {
        List<Location> parents = new ArrayList<>(databaseFolders(database));
        if (database.equals(TableDirectory.DEFAULT_DATABASE)) {
            parents.add(root);
        }
        return parents;
    }

    /** Probes the children of a folder, many at once, since each costs a request. */
    <T> List<T> probeChildren(
            Location parent, Predicate<String> wanted, Function<String, T> probe) {
        List<String> names = childrenOf(parent).stream().filter(wanted).toList();
        if (names.size() <= PROBES_AT_ONCE) {
            return names.stream().map(probe).toList();
        }
        ExecutorService threads =
                Executors.newFixedThreadPool(PROBES_AT_ONCE, Threads.named("deltaj-list-tables"));
        try {
            List<Future<T>> probes =
                    names.stream().map(name -> threads.submit(() -> probe.apply(name))).toList();
            List<T> results = new ArrayList<>();
            for (Future<T> result : probes) {
                results.add(Threads.await(result));
            }
            return results;
        } catch (IOException e) {
            throw LogProbe.unreadable(parent, e);
        } finally {
            Threads.stop(threads, Duration.ofMinutes(1));
        }
    }

    static boolean isFolderName(String name) {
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
            return storage.isDirectory(location);
        } catch (IOException e) {
            throw LogProbe.unreadable(location, e);
        }
    }

    private boolean isTable(Location folder) {
        return LogProbe.isTable(storage, folder);
    }

    private List<String> childrenOf(Location parent) {
        try {
            return storage.list(parent, "").toList().stream()
                    .filter(child -> child.kind() != FileStatus.Kind.FILE)
                    .map(FileStatus::name)
                    .filter(WarehouseFolders::isFolderName)
                    .toList();
        } catch (IOException | UncheckedIOException e) {
            throw LogProbe.unreadable(parent, e);
        }
    }
}
