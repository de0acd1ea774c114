package io.deltaj.flink.data.rewrite;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Commits rewritten bins as one version with {@code dataChange=false}. Rows that other writers
 * deleted during the rewrite are deleted from the new files too; otherwise a rewrite would never
 * win against steady upserts. A bin is left out if its deletions cannot be carried over.
 */
@Internal
public final class RewriteCommitter {
    private static final Logger LOG = LoggerFactory.getLogger(RewriteCommitter.class);
    private static final int MAX_ATTEMPTS = 100;

    /**
     * The operation parameter that names the version that was rewritten. It is set only if the new
     * files hold deleted rows.
     */
    private static final String VERSION_REWRITTEN = "versionRewritten";

    /** The operation of a background rewrite, with the parameters that Spark gives one. */
    public static final Operation AUTOMATIC =
            Operation.of("OPTIMIZE")
                    .withParameter("predicate", "[]")
                    .withParameter("zOrderBy", "[]")
                    .withParameter("auto", true);

    /**
     * A file younger than this cannot have been vacuumed: vacuum keeps uncommitted files for a day.
     */
    private static final Duration SAFE_AGE = Duration.ofHours(12);

    private final DeltaLog log;
    private final Snapshot base;
    private final List<RewrittenBin> bins;

    private final BinRewriter.Progress progress;

    /** For each bin, the last answer on how it replaces its inputs. */
    private final Map<Integer, Answer> answers = new HashMap<>();

    /** The vector files of drafts that lost. */
    private final List<Location> unusedVectors = new ArrayList<>();

    /** The last attempt's actions. */
    private @Nullable RewriteDraft draft;

    /** Whether the draft is committed, or may be because the outcome is unknown. */
    private boolean committed;

    /** An answer holds while the inputs have these entries, of which null means removed. */
    private record Answer(
            List<@Nullable AddFile> entries,
            boolean vectorsAllowed,
            Optional<RewriteReplacement> replacement) {}

    /** What was committed. Everything is empty if every bin was left out. */
    public record Outcome(
            OptionalLong version, List<Bin> bins, List<AddFile> removed, List<AddFile> added) {}

    private RewriteCommitter(
            DeltaLog log, Snapshot base, List<RewrittenBin> bins, BinRewriter.Progress progress) {
        this.progress = progress;
        this.log = log;
        this.base = base;
        this.bins = bins;
    }

    /**
     * Commits the bins, and deletes the new files that the commit does not use.
     *
     * @param base the snapshot that the bins were planned on
     * @param operation without metrics, which are added here
     */
    public static Outcome commit(
            DeltaLog log, Snapshot base, List<RewrittenBin> bins, Operation operation)
            throws IOException {
        return commit(log, base, bins, operation, rows -> {});
    }

    /** Like the other form, and calls {@code progress} before each retry, which it may cancel. */
    public static Outcome commit(
            DeltaLog log,
            Snapshot base,
            List<RewrittenBin> bins,
            Operation operation,
            BinRewriter.Progress progress)
            throws IOException {
        RewriteCommitter committer = new RewriteCommitter(log, base, bins, progress);
        try {
            return committer.run(operation);
        } finally {
            committer.cleanUp();
        }
    }

    /** Deletes the files of bins that will not be committed. */
    public static void discard(DeltaLog log, Snapshot base, List<RewrittenBin> bins) {
        new RewriteCommitter(log, base, bins, rows -> {}).cleanUp();
    }

    /**
     * Returns the version that a rewrite read, or -1 if its commit does not say. Rows that were
     * deleted up to that version are physically absent from the commit's new files.
     */
    public static long versionRewritten(VersionLog commit) {
        return commit.getCommitInfo()
                .map(info -> info.operationParameters().get(VERSION_REWRITTEN))
                .filter(version -> version.matches("\\d{1,18}"))
                .map(Long::parseLong)
                .orElse(-1L);
    }

    private Outcome run(Operation operation) throws IOException {
        checkOutputsWereNotVacuumed();
        List<AddFile> inputs = bins.stream().flatMap(bin -> bin.bin().files().stream()).toList();
        FileTracker tracker = FileTracker.of(log, base, inputs);
        ErasedFiles erased = new ErasedFiles(log, base, Bin.paths(inputs));
        return CommitRetry.run(
                MAX_ATTEMPTS,
                attempt -> {
                    if (attempt.number() > 1) {
                        progress.written(0);
                    }
                    Snapshot now = tracker.update();
                    List<RewriteReplacement> replacements = replacements(now, tracker, erased);
                    return replacements.isEmpty()
                            ? new Outcome(OptionalLong.empty(), List.of(), List.of(), List.of())
                            : replace(attempt, now, replacements, operation);
                });
    }

    private void checkOutputsWereNotVacuumed() throws IOException {
        long safeSince = System.currentTimeMillis() - SAFE_AGE.toMillis();
        for (RewrittenBin bin : bins) {
            for (NewFile output : bin.outputs()) {
                Location file = log.root().resolveUri(output.add().path());
                if (output.add().modificationTime() < safeSince
                        && log.storage().status(file).isEmpty()) {
                    throw TableError.in(
                                    log.root(),
                                    "the rewrite took so long that its new file %s was vacuumed",
                                    file)
                            .remedy("Nothing was changed; optimize fewer partitions at a time");
                }
            }
        }
    }

    private List<RewriteReplacement> replacements(
            Snapshot now, FileTracker tracker, ErasedFiles erased) throws IOException {
        Optional<String> problem = new MetadataDrift(base, now).problem();
        if (problem.isPresent()) {
            LOG.warn("A rewrite of table {} is dropped, because {}.", log.root(), problem.get());
            return List.of();
        }
        boolean vectors =
                TableFeature.DELETION_VECTORS.isActive(now.getProtocol(), now.getMetadata());
        List<RewriteReplacement> replacements = new ArrayList<>();
        for (int i = 0; i < bins.size(); i++) {
            RewrittenBin bin = bins.get(i);
            List<@Nullable AddFile> entries =
                    bin.bin().files().stream().map(tracker::current).toList();
            Answer answer = answers.get(i);
            if (answer == null
                    || answer.vectorsAllowed() != vectors
                    || !answer.entries().equals(entries)) {
                answer =
                        new Answer(
                                entries,
                                vectors,
                                RewriteReplacement.of(log, bin, tracker, vectors));
                answers.put(i, answer);
            }
            answer.replacement()
                    .filter(
                            replacement ->
                                    replacement.deleted().isEmpty()
                                            || !erased.anyIn(bin.bin(), now))
                    .ifPresent(replacements::add);
        }
        return replacements;
    }

    private Outcome replace(
            CommitRetry.Attempt attempt,
            Snapshot now,
            List<RewriteReplacement> replacements,
            Operation operation)
            throws IOException {
        RewriteDraft actions = draftOf(replacements);
        List<AddFile> removed = actions.removed();
        List<AddFile> added = actions.added();
        Transaction transaction = replacing(log, now, removed);
        Operation described = actions.describe(operation);
        if (actions.carriesDeletes()) {
            // A rebase could pass a commit that promises the deleted rows are erased.
            transaction.forbidRebase();
            described = described.withParameter(VERSION_REWRITTEN, base.getVersion());
        }
        committed = true;
        try {
            long version = attempt.commit(transaction, actions(removed, added), described);
            List<Bin> done = replacements.stream().map(RewriteReplacement::replacedAsRead).toList();
            return new Outcome(OptionalLong.of(version), done, removed, added);
        } catch (ConflictException lost) {
            committed = false;
            throw lost;
        }
    }

    /**
     * Most races are lost to another writer's compaction, which leaves these inputs alone. The next
     * attempt then reads and writes no vector, so it is as quick as a rebase.
     */
    private RewriteDraft draftOf(List<RewriteReplacement> replacements) throws IOException {
        RewriteDraft last = draft;
        if (last != null && last.replacements().equals(replacements)) {
            return last;
        }
        RewriteDraft next = RewriteDraft.write(log, replacements);
        draft = next;
        if (last != null) {
            unusedVectors.addAll(last.vectorFiles(log.root()));
        }
        return next;
    }

    /** Starts a transaction that conflicts with any other change to the removed files. */
    static Transaction replacing(DeltaLog log, Snapshot now, List<AddFile> removed) {
        Transaction transaction = Transaction.start(log, now).preservesRowIds();
        transaction.markFilesAsRead(removed);
        return transaction;
    }

    static List<Action> actions(List<AddFile> removed, List<AddFile> added) {
        long time = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>(added);
        removed.forEach(file -> actions.add(file.remove(time, false)));
        return actions;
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

    /** Deletes the new files that are certainly in no commit, since they may hold erased rows. */
    private void cleanUp() {
        List<Location> unwanted = new ArrayList<>(unusedVectors);
        Set<String> used = Set.of();
        if (draft != null && committed) {
            used = Bin.paths(draft.added());
        } else if (draft != null) {
            unwanted.addAll(draft.vectorFiles(log.root()));
        }
        for (RewrittenBin bin : bins) {
            if (bin.orderFile() != null) {
                unwanted.add(log.root().child(bin.orderFile()));
            }
            for (NewFile output : bin.outputs()) {
                if (!used.contains(output.add().key().path())) {
                    unwanted.add(log.root().resolveUri(output.add().path()));
                }
            }
        }
        deleteUnused(log, unwanted);
    }

    static void deleteUnused(DeltaLog log, List<Location> files) {
        // An interrupt that ended the rewrite must not also keep its files from being deleted.
        boolean interrupted = Thread.interrupted();
        try {
            if (!files.isEmpty()) {
                log.storage().delete(files);
            }
        } catch (IOException e) {
            LOG.warn("Unused files remain in table {} until the next vacuum.", log.root(), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
