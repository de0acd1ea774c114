package io.deltaj.flink.data.rewrite;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Commits rewritten bins as one version with {@code dataChange=false}. Rows that others deleted in
 * the meantime are deleted from the new files too; otherwise a rewrite would never win against
 * steady upserts. A bin for which that cannot be done is left out.
 */
@Internal
public final class RewriteCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(RewriteCommitter.class);
    private static final int MAX_ATTEMPTS = 100;

    /** Names the version that was rewritten, in a commit whose new files hold deleted rows. */
    private static final String VERSION_REWRITTEN = "versionRewritten";

    /** The history's entry for a rewrite that no user asked for, with Spark's parameters. */
    public static final Operation AUTOMATIC =
            Operation.of("OPTIMIZE")
                    .withParameter("predicate", "[]")
                    .withParameter("zOrderBy", "[]")
                    .withParameter("auto", true);

    /** Well short of the day for which a vacuum spares files that no commit has named. */
    private static final Duration SAFE_AGE = Duration.ofHours(12);

    private final DeltaLog log;
    private final Snapshot base;
    private final List<RewrittenBin> bins;

    /** The new files that a commit names, or may name because its outcome is unknown. */
    private Set<String> committed = Set.of();

    /** What was committed: nothing, if every bin was left out. */
    public record Outcome(
            OptionalLong version, List<Bin> bins, List<AddFile> removed, List<AddFile> added) {}

    private RewriteCommitter(DeltaLog log, Snapshot base, List<RewrittenBin> bins) {
        this.log = log;
        this.base = base;
        this.bins = bins;
    }

    /** Takes the snapshot that the bins were planned on, and the operation without its metrics. */
    public static Outcome commit(
            DeltaLog log, Snapshot base, List<RewrittenBin> bins, Operation operation)
            throws IOException {
        RewriteCommitter committer = new RewriteCommitter(log, base, bins);
        try {
            return committer.run(operation);
        } finally {
            committer.cleanUp();
        }
    }

    /** Deletes the files of bins that will not be committed. */
    public static void discard(DeltaLog log, Snapshot base, List<RewrittenBin> bins) {
        new RewriteCommitter(log, base, bins).cleanUp();
    }

    /**
     * Returns a version whose deleted rows are absent from the files that a rewrite's commit adds
     * with deletion vectors, or -1 if the commit does not say.
     */
    public static long versionRewritten(VersionLog commit) {
        return commit.getCommitInfo()
                .map(info -> info.operationParameters().get(VERSION_REWRITTEN))
                .filter(version -> version.matches("\\d{1,18}"))
                .map(Long::parseLong)
                .orElse(-1L);
    }

    private Outcome run(Operation operation) throws IOException {
        requireOldOutputs();
        List<AddFile> inputs = bins.stream().flatMap(bin -> bin.bin().files().stream()).toList();
        FileTracker tracker = FileTracker.of(log, base, inputs);
        ErasedFiles erased = new ErasedFiles(log, base, Bin.paths(inputs));
        for (int attempt = 1; ; attempt++) {
            Snapshot now = tracker.update();
            List<RewriteReplacement> swaps = swaps(now, tracker, erased);
            if (swaps.isEmpty()) {
                return new Outcome(OptionalLong.empty(), List.of(), List.of(), List.of());
            }
            try {
                return attempt(now, swaps, operation);
            } catch (ConflictException lost) {
                committed = Set.of();
                if (attempt == MAX_ATTEMPTS) {
                    throw lost;
                }
            }
        }
    }

    private void requireOldOutputs() throws IOException {
        long safeSince = System.currentTimeMillis() - SAFE_AGE.toMillis();
        for (RewrittenBin bin : bins) {
            for (NewFile output : bin.outputs()) {
                Location file = log.root().resolveUri(output.add().path());
                if (output.add().modificationTime() < safeSince
                        && log.storage().status(file).isEmpty()) {
                    throw new DeltaException(
                            "The rewrite of table %s took so long that its new file %s was vacuumed. Nothing was changed; optimize fewer partitions at a time."
                                    .formatted(log.root(), file));
                }
            }
        }
    }

    private List<RewriteReplacement> swaps(Snapshot now, FileTracker tracker, ErasedFiles erased)
            throws IOException {
        Optional<String> problem = new TableChange(base, now).problem();
        if (problem.isPresent()) {
            LOG.warn("A rewrite of table {} is dropped, because {}.", log.root(), problem.get());
            return List.of();
        }
        boolean vectors =
                TableFeature.DELETION_VECTORS.isActive(now.getProtocol(), now.getMetadata());
        List<RewriteReplacement> swaps = new ArrayList<>();
        for (RewrittenBin bin : bins) {
            RewriteReplacement.of(log, bin, tracker, vectors)
                    .filter(swap -> swap.deleted().isEmpty() || !erased.anyIn(bin.bin(), now))
                    .ifPresent(swaps::add);
        }
        return swaps;
    }

    private Outcome attempt(Snapshot now, List<RewriteReplacement> swaps, Operation operation)
            throws IOException {
        List<AddFile> removed = new ArrayList<>();
        List<AddFile> added = new ArrayList<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (RewriteReplacement swap : swaps) {
                removed.addAll(swap.replaced());
                added.addAll(swap.outputs(vectors));
            }
            vectors.finish();
        }
        long time = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>(added);
        removed.forEach(file -> actions.add(file.remove(time, false)));
        Transaction transaction = Transaction.start(log, now).preservesRowIds();
        transaction.markFilesAsRead(removed);
        Operation described = withMetrics(operation, removed, added);
        if (swaps.stream().anyMatch(swap -> !swap.deleted().isEmpty())) {
            // Moving past another commit could miss one that erases the deleted rows.
            transaction.forbidRebase();
            described = described.withParameter(VERSION_REWRITTEN, base.getVersion());
        }
        committed = Bin.paths(added);
        long version = transaction.commit(actions, described).getVersion();
        List<Bin> done = swaps.stream().map(RewriteReplacement::replacedAsRead).toList();
        return new Outcome(OptionalLong.of(version), done, removed, added);
    }

    static Operation withMetrics(Operation operation, List<AddFile> removed, List<AddFile> added) {
        return operation
                .withMetric("numRemovedFiles", removed.size())
                .withMetric("numRemovedBytes", removed.stream().mapToLong(AddFile::size).sum())
                .withMetric("numAddedFiles", added.size())
                .withMetric("numAddedBytes", added.stream().mapToLong(AddFile::size).sum())
                .withMetric("minFileSize", added.stream().mapToLong(AddFile::size).min().orElse(0))
                .withMetric("maxFileSize", added.stream().mapToLong(AddFile::size).max().orElse(0))
                .withMetric(
                        "numDeletionVectorsRemoved",
                        removed.stream().filter(file -> file.deletionVector() != null).count());
    }

    /** Deletes the new files that are known to be in no commit, since they may hold erased rows. */
    private void cleanUp() {
        List<Location> unwanted = new ArrayList<>();
        for (RewrittenBin bin : bins) {
            if (bin.orderFile() != null) {
                unwanted.add(log.root().child(bin.orderFile()));
            }
            for (NewFile output : bin.outputs()) {
                if (!committed.contains(output.add().key().path())) {
                    unwanted.add(log.root().resolveUri(output.add().path()));
                }
            }
        }
        deleteUnused(log, unwanted);
    }

    static void deleteUnused(DeltaLog log, List<Location> files) {
        try {
            if (!files.isEmpty()) {
                log.storage().delete(files);
            }
        } catch (IOException e) {
            LOG.warn("Unused files remain in table {} until the next vacuum.", log.root(), e);
        }
    }
}
