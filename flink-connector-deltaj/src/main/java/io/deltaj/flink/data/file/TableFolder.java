package io.deltaj.flink.data.file;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.files.LogPaths;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Creates tables, and only in folders without other files. A table owns its folder: DROP TABLE and
 * vacuum delete the files in it that are not in the log.
 */
@Internal
public final class TableFolder {
    private static final Logger LOG = LoggerFactory.getLogger(TableFolder.class);

    /** The folder of a table's rejected rows, relative to the table's. */
    public static final String REJECTS = "_deltaj/rejected";

    /** Starts the path of a deleted row that a changed key may yet need. No commit needs it. */
    public static final String DELETED_ROW = "_deltaj/upsert/deleted-row-";

    /** A parameter of a table's first commit: the folder was checked, and held no other files. */
    static final String CHECKED = "folderChecked";

    static final Set<String> OWN_FOLDERS = Set.of(LogPaths.DIRECTORY, "_deltaj", MarkFile.FOLDER);

    /** A marker file: a job is writing files here, and its commit will create the table. */
    private static final String RESERVATION = "_deltaj/creating";

    private static final String UUID_PATTERN = "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";

    /**
     * The names of deltaj's data files, change files, deletion vectors and temporary files. Spark,
     * Hive and Flink's file sink all put a counter in their names, so none of theirs matches.
     */
    private static final String OWN_NAME =
            "(part|cdc)-%1$s(\\.\\w+)?\\.parquet|deletion_vector_%1$s\\.bin|\\.%1$s\\.tmp"
                    .formatted(UUID_PATTERN);

    /** Hadoop's local file system keeps a checksum file beside each file. */
    private static final Pattern OWN_FILE =
            Pattern.compile("%1$s|\\.(%1$s)\\.crc".formatted(OWN_NAME));

    private TableFolder() {}

    /**
     * Creates an empty table unless the folder has one. Returns whether this call created it.
     *
     * <p>The table gets a new id, so that state can tell it from an earlier table at the same path.
     */
    public static boolean createIfAbsent(DeltaLog log, Supplier<Metadata> definition) {
        Snapshot missing = log.snapshot();
        if (missing.exists()) {
            return false;
        }
        Metadata metadata =
                definition
                        .get()
                        .withId(UUID.randomUUID().toString())
                        .withCreatedTime(System.currentTimeMillis());
        Operation operation =
                claim(
                        log,
                        Operation.of("CREATE TABLE")
                                .withParameter("partitionBy", metadata.partitionColumns())
                                .withParameter("properties", metadata.configuration()));
        try {
            Transaction creation = Transaction.start(log, missing).forbidRebase();
            creation.updateMetadata(metadata);
            creation.commit(List.of(), operation);
            return true;
        } catch (ConflictException lostRace) {
            return false;
        } finally {
            log.awaitMaintenance();
        }
    }

    /** Marks a folder before a job writes the files of a table that does not exist yet. */
    public static void reserve(DeltaLog log) {
        try {
            log.storage().put(log.root().child(RESERVATION), new byte[0]);
        } catch (IOException e) {
            throw TableError.cannot("write to", log.root(), "%s", e)
                    .causedBy(e)
                    .remedy("Check the path and the permissions");
        }
    }

    /** Removes the marker once the table exists. If that fails, vacuum removes it later. */
    public static void release(DeltaLog log) {
        try {
            log.storage().delete(List.of(log.root().child(RESERVATION)));
        } catch (IOException e) {
            LOG.debug("Table {}: could not delete {}", log.getPath(), RESERVATION, e);
        }
    }

    /**
     * Checks the folder before the commit that creates a table, and records the check in the
     * returned operation.
     */
    public static Operation claim(DeltaLog log, Operation creation) {
        requireNoForeignFiles(log);
        return creation.withParameter(CHECKED, true);
    }

    /**
     * Refuses a folder that has no Delta table, but has files. Empty folders pass, and so do the
     * files of a CREATE TABLE AS that failed or is still running.
     */
    public static void requireNoForeignFiles(DeltaLog log) {
        if (log.tableExists()) {
            return;
        }
        Optional<Location> foreign = foreignFile(log);
        // Another engine may have created the table, and written to it, during the listing.
        if (foreign.isPresent() && !log.tableExists()) {
            throw TableError.cannot(
                            "create",
                            log.root(),
                            "the folder holds files that belong to no Delta table there, such as %s. DROP TABLE and vacuum would delete them",
                            foreign.get())
                    .remedy("Choose another name or path, or move the files away");
        }
    }

    /** Returns a file that keeps a table from being created in a folder without one, if any. */
    public static Optional<Location> foreignFile(DeltaLog log) {
        List<Location> own = OWN_FOLDERS.stream().map(log.root()::child).toList();
        FolderWalk walk = new FolderWalk(log.storage(), entry -> own.contains(entry.location()));
        Optional<Location> foreign;
        try {
            foreign = walk.find(log.root(), file -> true);
            // A job reserves the folder before it writes, so look for the marker after listing.
            if (foreign.isPresent()
                    && log.storage().status(log.root().child(RESERVATION)).isPresent()) {
                foreign = walk.find(log.root(), file -> !isOwnName(file.name()));
            }
        } catch (IOException | UncheckedIOException e) {
            throw TableError.cannot("create", log.root(), "its folder cannot be listed: %s", e)
                    .causedBy(e)
                    .remedy("Check the path and the permissions");
        }
        return foreign;
    }

    /** Whether deltaj names its files like this. */
    public static boolean isOwnName(String file) {
        return OWN_FILE.matcher(file).matches();
    }
}
