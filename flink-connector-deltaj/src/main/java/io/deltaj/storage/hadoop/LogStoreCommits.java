package io.deltaj.storage.hadoop;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.storage.AzureLogStore;
import io.delta.storage.GCSLogStore;
import io.delta.storage.HDFSLogStore;
import io.deltaj.common.DeltaException;
import io.deltaj.storage.Location;
import io.deltaj.storage.StorageSettings;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Put-if-absent through a Delta LogStore. Stores are called by reflection, because the bundle
 * relocates its own and a user's store extends the original base class.
 */
final class LogStoreCommits {
    private static final String LOG_FOLDER = "_delta_log";

    private final Location location;
    private final Configuration configuration;
    private final boolean custom;
    private final @Nullable Object store;

    LogStoreCommits(Location location, Map<String, String> options, Configuration configuration) {
        this.location = location;
        this.configuration = configuration;
        String key = StorageSettings.logStoreKey(location.scheme());
        String name =
                StorageSettings.logStore(location.scheme(), options)
                        .orElse(configuration.getTrimmed(key, ""));
        this.custom = !name.isEmpty();
        try {
            Class<?> type = custom ? named(name) : builtIn(location.scheme());
            this.store =
                    type == null
                            ? null
                            : type.getConstructor(Configuration.class).newInstance(configuration);
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new DeltaException(
                    "Cannot reach %s: the LogStore %s of '%s' does not start (%s). Put its jar and delta-storage into Flink's lib/."
                            .formatted(location, name, key, e),
                    e instanceof ClassNotFoundException ? null : e);
        }
    }

    private static @Nullable Class<?> builtIn(String scheme) {
        return switch (scheme) {
            case "hdfs", "viewfs", "webhdfs", "swebhdfs" -> HDFSLogStore.class;
            case "abfs", "abfss", "adl", "wasb", "wasbs" -> AzureLogStore.class;
            case "gs" -> GCSLogStore.class;
            default -> null;
        };
    }

    private static Class<?> named(String name) throws ClassNotFoundException {
        try {
            // Use the job's class loader: the LogStore may be in the job's jar while deltaj is in
            // lib/.
            return Class.forName(name, true, Thread.currentThread().getContextClassLoader());
        } catch (ClassNotFoundException notInTheJob) {
            return besideDeltaj(name);
        }
    }

    private static Class<?> besideDeltaj(String name) throws ClassNotFoundException {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            return Stream.of(HDFSLogStore.class, AzureLogStore.class, GCSLogStore.class)
                    .filter(relocated -> name.endsWith(".storage." + relocated.getSimpleName()))
                    .findFirst()
                    .orElseThrow(() -> e);
        }
    }

    Object requireStore() {
        if (store == null) {
            throw new DeltaException(
                    "Cannot commit to %s: no way is known to put a file only if it is absent on '%s'. Set '%s' to the LogStore that all writers of the table use."
                            .formatted(
                                    location,
                                    location.scheme(),
                                    StorageSettings.logStoreKey(location.scheme())));
        }
        return store;
    }

    /**
     * Puts a file if it is absent. A LogStore takes only lines of text, which is what a commit file
     * is.
     */
    void write(FileSystem fileSystem, Location file, byte[] content) throws IOException {
        Iterator<String> lines = new String(content, UTF_8).lines().iterator();
        try {
            invoke(
                    "write",
                    new Class<?>[] {Path.class, Iterator.class, Boolean.class, Configuration.class},
                    new BoundPath(file, fileSystem),
                    lines,
                    false,
                    configuration);
        } catch (FileAlreadyExistsException e) {
            throw taken(file, e);
        } catch (IOException e) {
            if (!(e.getCause() instanceof NoClassDefFoundError missing)
                    || !String.valueOf(missing.getMessage()).startsWith("com/google/common/")) {
                throw e;
            }
            // GCSLogStore uses Guava, which is not bundled, only to tell why a put has failed.
            throw fileSystem.exists(HadoopStorage.pathOf(file))
                    ? taken(file, e)
                    : new IOException(
                            "The put of %s failed, and its LogStore needs Guava to say why. Put Guava into Flink's lib/."
                                    .formatted(file),
                            e);
        }
    }

    private static IOException taken(Location file, IOException cause) {
        return (IOException)
                new java.nio.file.FileAlreadyExistsException(file.toString()).initCause(cause);
    }

    /**
     * Asks a custom LogStore whether a log file exists. A store that coordinates through a database
     * completes another writer's unfinished commit only during a listing, so this lists.
     */
    boolean recover(FileSystem fileSystem, Location file) throws IOException {
        if (!custom || !file.parent().name().equals(LOG_FOLDER)) {
            return false;
        }
        try {
            Iterator<?> files =
                    (Iterator<?>)
                            Objects.requireNonNull(
                                    invoke(
                                            "listFrom",
                                            new Class<?>[] {Path.class, Configuration.class},
                                            new BoundPath(file, fileSystem),
                                            configuration));
            return files.hasNext()
                    && ((FileStatus) files.next()).getPath().getName().equals(file.name());
        } catch (FileNotFoundException e) {
            return false;
        }
    }

    private @Nullable Object invoke(String method, Class<?>[] types, Object... arguments)
            throws IOException {
        Object target = requireStore();
        try {
            return target.getClass().getMethod(method, types).invoke(target, arguments);
        } catch (InvocationTargetException e) {
            // After any failure the write may have happened. An IOException makes the caller read
            // it back.
            throw e.getCause() instanceof IOException io
                    ? io
                    : new IOException(
                            "%s failed on %s: %s"
                                    .formatted(
                                            target.getClass().getName(),
                                            arguments[0],
                                            e.getCause()),
                            e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new DeltaException(
                    "Cannot reach %s: %s is not a Delta LogStore. Name a subclass of LogStore."
                            .formatted(location, target.getClass().getName()),
                    e);
        }
    }

    /**
     * A path that is tied to our file system. A LogStore gets its file system from the path, and a
     * plain path would take it from Hadoop's cache, with another table's endpoint and credentials.
     */
    private static final class BoundPath extends Path {
        private static final long serialVersionUID = 1L;

        private final transient FileSystem fileSystem;

        BoundPath(Location file, FileSystem fileSystem) {
            super(HadoopStorage.pathOf(file).toUri());
            this.fileSystem = fileSystem;
        }

        @Override
        public FileSystem getFileSystem(Configuration ignored) {
            return fileSystem;
        }
    }
}
