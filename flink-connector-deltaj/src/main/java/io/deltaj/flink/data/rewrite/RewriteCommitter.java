package io.deltaj.flink.data.rewrite;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.txn.Transaction;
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
import java.util.stream.Collectors;

/**
 * Commits rewritten bins as one version with {@code dataChange=false}. Rows that others deleted in
 * the meantime are deleted from the new files too; otherwise a rewrite would never win against
 * steady upserts. A bin for which that cannot be done is left out.
 */
@Internal
public final class RewriteCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(RewriteCommitter.class);
    private static final int MAX_ATTEMPTS = 100;

    /** Well short of the day for which a vacuum spares files that no commit has named. */
    private static final Duration SAFE_AGE = Duration.ofHours(12);

    private final DeltaLog log;
    private final Snapshot base;
    private final List<RewrittenBin> bins;
    private boolean attempted;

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

    private Outcome run(Operation operation) throws IOException {
        requireOldOutputs();
        List<AddFile> inputs = bins.stream().flatMap(bin -> bin.bin().files().stream()).toList();
        Set<String> paths =
                inputs.stream().map(file -> file.key().path()).collect(Collectors.toSet());
        FileTracker tracker =
                new FileTracker(log, file -> paths.contains(file.key().path()), Integer.MAX_VALUE);
        tracker.startAt(base, inputs);
        for (int attempt = 1; ; attempt++) {
            Snapshot now = tracker.update();
            List<Swap> swaps = swaps(now, tracker);
            if (swaps.isEmpty()) {
                return new Outcome(OptionalLong.empty(), List.of(), List.of(), List.of());
            }
            try {
                return attempt(now, swaps, operation);
            } catch (ConflictException lost) {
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

    private List<Swap> swaps(Snapshot now, FileTracker tracker) throws IOException {
        Optional<String> problem = new TableChange(base, now).problem();
        if (problem.isPresent()) {
            LOG.warn("A rewrite of table {} is dropped, because {}.", log.root(), problem.get());
            return List.of();
        }
        boolean vectors =
                TableFeature.DELETION_VECTORS.isActive(now.getProtocol(), now.getMetadata());
        List<Swap> swaps = new ArrayList<>();
        for (RewrittenBin bin : bins) {
            Swap.of(log, bin, tracker, vectors).ifPresent(swaps::add);
        }
        return swaps;
    }

    private Outcome attempt(Snapshot now, List<Swap> swaps, Operation operation)
            throws IOException {
        List<AddFile> removed = new ArrayList<>();
        List<AddFile> added = new ArrayList<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (Swap swap : swaps) {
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
        attempted = true;
        long version =
                transaction.commit(actions, withMetrics(operation, removed, added)).getVersion();
        List<Bin> done = swaps.stream().map(swap -> swap.rewritten().bin()).toList();
        return new Outcome(OptionalLong.of(version), done, removed, added);
    }

    private static Operation withMetrics(
            Operation operation, List<AddFile> removed, List<AddFile> added) {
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

    /** Once a commit was attempted it may have happened, so data files are then left to vacuum. */
    private void cleanUp() {
        List<Location> unwanted = new ArrayList<>();
        for (RewrittenBin bin : bins) {
            if (bin.orderFile() != null) {
                unwanted.add(log.root().child(bin.orderFile()));
            }
            if (!attempted) {
                bin.outputs()
                        .forEach(file -> unwanted.add(log.root().resolveUri(file.add().path())));
            }
        }
        try {
            if (!unwanted.isEmpty()) {
                log.storage().delete(unwanted);
            }
        } catch (IOException e) {
            LOG.warn("Unused files remain in table {} until the next vacuum.", log.root(), e);
        }
    }
}
