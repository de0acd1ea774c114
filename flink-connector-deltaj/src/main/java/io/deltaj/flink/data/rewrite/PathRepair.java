package io.deltaj.flink.data.rewrite;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.PercentEncoding;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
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
 * Replaces each live file whose path the log spells in a way that makes Spark's VACUUM delete it.
 * The replacement is a byte-for-byte copy under a new name, so the file's deletion vector, row ids
 * and statistics stay valid, including any that another writer commits during the copy.
 */
@Internal
public final class PathRepair {
    private static final Logger LOG = LoggerFactory.getLogger(PathRepair.class);
    private static final int MAX_ATTEMPTS = 100;
    private static final int MAX_NAMED_FILES = 20;
    private static final int BUFFER_BYTES = 1 << 20;

    /** Bounds the heap, and the size of a commit. */
    private static final int FILES_PER_SCAN = 5000;

    /** Bounds the work that a crash loses. */
    private static final long BYTES_PER_COMMIT = 256L << 20;

    private static final Operation OPERATION =
            RewriteCommitter.AUTOMATIC.withParameter("repairsPaths", true);

    private final DeltaLog log;
    private final BinRewriter.Progress progress;
    private final byte[] buffer = new byte[BUFFER_BYTES];

    /** Paths of live files that could not be copied. They must not hold up the others. */
    private final Set<String> failed = new TreeSet<>();

    private @Nullable Exception firstFailure;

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
     * Repairs the files that are live now. If some cannot be copied, it repairs the others and then
     * throws. If {@code progress} cancels it, it commits the copies that are complete.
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
            FeatureChecks.checkCommittable(log.getPath(), base.getProtocol(), base.getMetadata());
            FeatureChecks.checkFilesMayChange(log.getPath(), base.getMetadata());
            found = find(base);
            repair(base, found);
        } while (found.size() == FILES_PER_SCAN);
        if (!failed.isEmpty()) {
            throw TableError.of(
                            log.root(),
                            "has %d live files that Spark's VACUUM would delete, and that could not be copied to safe names: %s. The first error was %s",
                            failed.size(),
                            failed.stream().limit(MAX_NAMED_FILES).toList(),
                            firstFailure)
                    .causedBy(firstFailure)
                    .remedy(
                            "If files are gone or damaged, put them back from a backup, or overwrite their partitions");
        }
        return new Result(repaired, version);
    }

    private List<AddFile> find(Snapshot snapshot) {
        List<AddFile> found = new ArrayList<>();
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            while (found.size() < FILES_PER_SCAN && files.hasNext()) {
                AddFile file = files.next();
                if (PathSpelling.isLostToSparkVacuum(log.root(), file)
                        && !failed.contains(file.key().path())) {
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
            } catch (InterruptedIOException cancelled) {
                // Keep the finished copies, or short jobs would never finish a large table.
                commit(tracker);
                throw cancelled;
            } catch (IOException | UncheckedIOException | DeltaException e) {
                // The failure does not matter if another writer has removed the file meanwhile.
                tracker.update();
                if (tracker.current(file) != null) {
                    failed.add(file.key().path());
                    firstFailure = firstFailure == null ? e : firstFailure;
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
        progress.written(0);
        Location source = log.root().resolveUri(file.path());
        String name = "part-" + UUID.randomUUID() + ".parquet";
        String path =
                log.root()
                        .relativize(source.parent().child(name))
                        .map(PercentEncoding::encodePath)
                        .filter(beside -> !PathSpelling.isMisspelled(log.root(), beside))
                        .orElse(name);
        try (InputStream in = log.storage().read(source);
                OutputFile out = log.storage().create(log.root().resolveUri(path))) {
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                progress.written(0);
                out.write(buffer, 0, read);
            }
            if (out.position() < file.size()) {
                throw new EOFException(
                        "%s has %d bytes, where the log says %d"
                                .formatted(source, out.position(), file.size()));
            }
            out.finish();
        }
        return path;
    }

    /**
     * Replaces the originals that are still live, as they are now, and deletes the other copies.
     */
    private void commit(FileTracker tracker) {
        if (!copies.isEmpty()) {
            version = CommitRetry.run(MAX_ATTEMPTS, attempt -> tryCommit(attempt, tracker));
            deleteCopies();
        }
    }

    /** Returns the last version that replaced any file. */
    private OptionalLong tryCommit(CommitRetry.Attempt attempt, FileTracker tracker) {
        Snapshot now = tracker.update();
        Map<AddFile, String> used = new HashMap<>(copies);
        used.keySet().removeIf(original -> tracker.current(original) == null);
        if (used.isEmpty()) {
            return version;
        }
        // Unless it fails with a conflict, the commit may have happened: keep its copies.
        copies.keySet().removeAll(used.keySet());
        try {
            return OptionalLong.of(replace(attempt, now, tracker, used));
        } catch (ConflictException lost) {
            copies.putAll(used);
            throw lost;
        }
    }

    private long replace(
            CommitRetry.Attempt attempt,
            Snapshot now,
            FileTracker tracker,
            Map<AddFile, String> used) {
        List<AddFile> removed = new ArrayList<>();
        List<AddFile> added = new ArrayList<>();
        used.forEach(
                (original, path) -> {
                    AddFile live = Objects.requireNonNull(tracker.current(original));
                    removed.add(live);
                    // The modification time stays too: streams order a snapshot's files by it.
                    added.add(live.withPath(path).withDataChange(false));
                });
        long committed =
                attempt.commit(
                        RewriteCommitter.replacing(log, now, removed),
                        RewriteCommitter.actions(removed, added),
                        RewriteCommitter.withMetrics(OPERATION, removed, added));
        repaired += added.size();
        LOG.info(
                "Version {} of table {} gives {} files names that are safe from Spark's VACUUM.",
                committed,
                log.root(),
                added.size());
        return committed;
    }

    private void deleteCopies() {
        RewriteCommitter.deleteUnused(
                log, copies.values().stream().map(log.root()::resolveUri).toList());
        copies.clear();
    }
}
