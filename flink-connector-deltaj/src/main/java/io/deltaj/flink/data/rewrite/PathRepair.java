package io.deltaj.flink.data.rewrite;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.feature.Features;
import io.deltaj.log.txn.Transaction;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.PercentEncoding;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/**
 * Replaces each live file that Spark's VACUUM would delete, because of how the log spells its path,
 * by a copy under a new name. The copy has the same bytes, so the file's deletion vector, row ids
 * and statistics stay true, even those that another writer commits during the copying.
 */
@Internal
public final class PathRepair {
    private static final Logger LOG = LoggerFactory.getLogger(PathRepair.class);
    private static final int MAX_ATTEMPTS = 100;
    private static final int MAX_NAMED_FILES = 20;
    private static final int BUFFER_BYTES = 1 << 20;

    /** Bounds the heap, and the size of a commit. */
    private static final int FILES_PER_SCAN = 5000;

    /** Bounds the work that a cancelled job loses. */
    private static final long BYTES_PER_COMMIT = 256L << 20;

    private static final Operation OPERATION =
            RewriteCommitter.AUTOMATIC.withParameter("repairsPaths", true);

    private final DeltaLog log;
    private final BinRewriter.Progress progress;
    private final byte[] buffer = new byte[BUFFER_BYTES];

    /** Paths of live files that are not in storage. */
    private final Set<String> missing = new TreeSet<>();

    /** The path of each copy that no commit names yet, by its original. */
    private final Map<AddFile, String> copies = new HashMap<>();

    private long repaired;
    private OptionalLong version = OptionalLong.empty();

    /** How many files were replaced, and the last version that replaced any. */
    public record Result(long files, OptionalLong version) {
        public static final Result NONE = new Result(0, OptionalLong.empty());
    }

    /** How many files are live, and how many of them need repair. */
    public record Count(long files, long misspelled) {}

    private PathRepair(DeltaLog log, BinRewriter.Progress progress) {
        this.log = log;
        this.progress = progress;
    }

    /** Scans a snapshot for the files that need repair. */
    public static Count count(DeltaLog log, Snapshot snapshot) {
        long all = 0;
        long misspelled = 0;
        try (CloseableIterator<AddFile> files = snapshot.scanWithoutStats()) {
            for (; files.hasNext(); all++) {
                misspelled += PathSpelling.isLostToSparkVacuum(log.root(), files.next()) ? 1 : 0;
            }
        }
        return new Count(all, misspelled);
    }

    /**
     * Repairs the files that are live now. If some are already gone from storage, it repairs the
     * others and then throws.
     */
    public static Result run(DeltaLog log, BinRewriter.Progress progress) throws IOException {
        PathRepair repair = new PathRepair(log, progress);
        try {
            return repair.repairAll();
        } finally {
            repair.deleteCopies();
        }
    }

    private Result repairAll() throws IOException {
        List<AddFile> found;
        do {
            Snapshot base = log.update().requireTable();
            Features.checkCommittable(log.getPath(), base.getProtocol(), base.getMetadata());
            Features.checkFilesMayChange(log.getPath(), base.getMetadata());
            found = find(base);
            repair(base, found);
        } while (found.size() == FILES_PER_SCAN);
        if (!missing.isEmpty()) {
            throw new DeltaException(
                    "Table %s lacks %d of its live files, which Spark's VACUUM may have deleted because of how their paths are spelled: %s. Put them back from a backup, or overwrite their partitions."
                            .formatted(
                                    log.getPath(),
                                    missing.size(),
                                    missing.stream().limit(MAX_NAMED_FILES).toList()));
        }
        return new Result(repaired, version);
    }

    private List<AddFile> find(Snapshot snapshot) {
        List<AddFile> found = new ArrayList<>();
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            while (found.size() < FILES_PER_SCAN && files.hasNext()) {
                AddFile file = files.next();
                if (PathSpelling.isLostToSparkVacuum(log.root(), file)
                        && !missing.contains(file.key().path())) {
                    found.add(file);
                }
            }
        }
        return found;
    }

    private void repair(Snapshot base, List<AddFile> files) throws IOException {
        FileTracker tracker = FileTracker.of(log, base, files);
        long bytes = 0;
        for (AddFile file : files) {
            if (tracker.current(file) == null) {
                continue;
            }
            try {
                copies.put(file, copy(file));
                bytes += file.size();
            } catch (NoSuchFileException gone) {
                // It is no loss if another writer has removed the file from the table.
                tracker.update();
                if (tracker.current(file) != null) {
                    missing.add(file.key().path());
                }
            }
            if (bytes >= BYTES_PER_COMMIT) {
                commit(tracker);
                bytes = 0;
            }
        }
        commit(tracker);
    }

    /** Returns the path of the copy, as the log must spell it. */
    private String copy(AddFile file) throws IOException {
        Location source = log.root().resolveUri(file.path());
        String name = "part-" + UUID.randomUUID() + ".parquet";
        String path =
                log.root()
                        .relativize(source.parent().child(name))
                        .map(PercentEncoding::encodePath)
                        .filter(
                                beside ->
                                        !PathSpelling.isLostToSparkVacuum(
                                                log.root(), renamed(file, beside)))
                        .orElse(name);
        try (InputStream in = log.storage().read(source);
                OutputFile out = log.storage().create(log.root().resolveUri(path))) {
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                progress.written(0);
                out.write(buffer, 0, read);
            }
            if (out.position() < file.size()) {
                throw new DeltaException(
                        "Table %s has %d bytes in %s, where its log says %d. Recover the file from a backup, or restore an earlier version."
                                .formatted(
                                        log.getPath(), out.position(), file.path(), file.size()));
            }
            out.finish();
        }
        return path;
    }

    /**
     * Replaces the originals that are still live, as they are now, and deletes the other copies.
     */
    private void commit(FileTracker tracker) {
        for (int attempt = 1; !copies.isEmpty(); attempt++) {
            Snapshot now = tracker.update();
            Map<AddFile, String> used = new HashMap<>(copies);
            used.keySet().removeIf(original -> tracker.current(original) == null);
            // After any failure but a conflict the commit may have happened, so these must stay.
            copies.keySet().removeAll(used.keySet());
            try {
                if (!used.isEmpty()) {
                    version = OptionalLong.of(replace(now, tracker, used));
                    repaired += used.size();
                }
                deleteCopies();
            } catch (ConflictException lost) {
                copies.putAll(used);
                if (attempt == MAX_ATTEMPTS) {
                    throw lost;
                }
            }
        }
    }

    private long replace(Snapshot now, FileTracker tracker, Map<AddFile, String> used) {
        long time = System.currentTimeMillis();
        List<AddFile> removed = new ArrayList<>();
        List<AddFile> added = new ArrayList<>();
        used.forEach(
                (original, path) -> {
                    AddFile live = Objects.requireNonNull(tracker.current(original));
                    removed.add(live);
                    added.add(renamed(live, path));
                });
        List<Action> actions = new ArrayList<>(added);
        removed.forEach(file -> actions.add(file.remove(time, false)));
        Transaction transaction = Transaction.start(log, now).preservesRowIds();
        transaction.markFilesAsRead(removed);
        long committed =
                transaction
                        .commit(actions, RewriteCommitter.withMetrics(OPERATION, removed, added))
                        .getVersion();
        LOG.info(
                "Version {} of table {} gives {} files names that are safe from Spark's VACUUM.",
                committed,
                log.root(),
                added.size());
        return committed;
    }

    /** Keeps the modification time too, by which a stream orders the files of a snapshot. */
    private static AddFile renamed(AddFile file, String path) {
        return new AddFile(
                path,
                file.partitionValues(),
                file.size(),
                file.modificationTime(),
                false,
                file.stats(),
                file.tags(),
                file.deletionVector(),
                file.baseRowId(),
                file.defaultRowCommitVersion(),
                file.clusteringProvider());
    }

    private void deleteCopies() {
        RewriteCommitter.deleteUnused(
                log, copies.values().stream().map(log.root()::resolveUri).toList());
        copies.clear();
    }
}
