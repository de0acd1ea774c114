package io.deltaj.flink.maintenance.erase;

import io.deltaj.flink.data.mark.MarkLog;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.maintenance.optimize.Optimize;
import io.deltaj.flink.maintenance.vacuum.PastFiles;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.HistoryCut;
import io.deltaj.log.LostCommits;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.upkeep.LogTruncation;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The steps of an erasure in one table. {@link #cut} leaves the matching rows only in the versions
 * before a {@link HistoryCut}, and {@link #sweep} deletes those versions. Either may be repeated,
 * also by a later call after a crash.
 */
final class TableErasure {
    private static final Logger LOG = LoggerFactory.getLogger(TableErasure.class);

    /** To search a longer history may cost more than a new cut. */
    private static final int MAX_COMMITS_SEARCHED = 100;

    private static final String CATCH_UP = "Let it catch up, or drop it with sys.drop_consumer.";

    private final Target target;
    private final DeltaLog log;
    private final ZoneId zone;
    private final Duration grace;
    private final UncommittedFiles uncommitted;
    private @Nullable Cut cut;
    private Set<String> unsearched = Set.of();
    private long rowsDeleted;
    private long filesRewritten;
    private long filesDeleted;
    private long logFilesDeleted;

    /** {@code dueNanos} is when readers have had their time to pass it. */
    private record Cut(HistoryCut at, KeptHistory kept, OtherWriters writers, long dueNanos) {}

    TableErasure(Target target, ZoneId zone, Duration grace) {
        this.target = target;
        this.log = target.log;
        this.zone = zone;
        this.grace = grace;
        this.uncommitted = new UncommittedFiles(target);
    }

    /** Makes sure of a cut with no matching row after it, and returns when it may be swept. */
    long cut() throws Exception {
        return target.despiteOtherErasures(this::ensureCut);
    }

    private long ensureCut() throws Exception {
        if (cut != null && log.readCommit(cut.at.version()).isEmpty()) {
            cut = null;
        }
        if (cut == null) {
            cut = earlierCut().orElse(null);
        }
        if (cut == null) {
            RowDeletion deletion = new RowDeletion(target, zone);
            rowsDeleted += deletion.run();
            // An earlier version of a row need not match, so every deleted row has to go.
            filesRewritten +=
                    deletion.filesCopied() + purge().run(target.environment).filesRemoved();
            cut = begin(commitCut());
        }
        log.awaitMaintenance();
        LogTruncation.ensureCheckpoint(cut.kept.start().state());
        return cut.dueNanos;
    }

    private Optimize purge() {
        return new Optimize(target.options).onlyPurge();
    }

    /**
     * Takes up the cut of an earlier call. With a new one each time, a slow consumer would always
     * be behind.
     */
    private Optional<Cut> earlierCut() throws Exception {
        Snapshot latest = target.update();
        Optional<HistoryCut> last = HistoryCut.lastIn(log, latest);
        if (last.isEmpty() || !target.searchOf(latest).storedIn(latest).isEmpty()) {
            return Optional.empty();
        }
        if (isSwept(last.get())
                && (latest.getVersion() - last.get().version() > MAX_COMMITS_SEARCHED
                        || !LogTruncation.unfinished(latest.state().log()).isEmpty())) {
            return Optional.empty();
        }
        Cut earlier = begin(last.get());
        return earlier.kept.isClean(true) ? Optional.of(earlier) : Optional.empty();
    }

    private Cut begin(HistoryCut at) {
        KeptHistory kept = new KeptHistory(target, at);
        long due = System.nanoTime() + (isSwept(at) ? 0 : grace.toNanos());
        return new Cut(at, kept, new OtherWriters(kept.start().state().log()), due);
    }

    private boolean isSwept(HistoryCut at) {
        return log.readCommit(at.version() - 1).isEmpty();
    }

    private HistoryCut commitCut() throws IOException {
        return CommitRetry.runAskingForTurns(
                RowDeletion.MAX_ATTEMPTS,
                conflict -> conflict,
                attempt -> {
                    Snapshot latest = target.update();
                    HistoryCut next = HistoryCut.after(log, latest);
                    // Only the history tells whether another engine has voided the remembered
                    // deletes.
                    List<Action> actions =
                            new ArrayList<>(
                                    new MarkLog(log)
                                            .update(latest, latest.getMetadata(), false, List.of())
                                            .actions());
                    actions.add(next.pointer(latest.getMetadata()));
                    attempt.commit(
                            Transaction.start(log, latest).forbidRebase(),
                            actions,
                            next.operation());
                    return next;
                });
    }

    /** Deletes the history before the cut unless someone needs it, and returns what holds rows. */
    List<String> sweep() throws Exception {
        Cut current = Objects.requireNonNull(cut);
        try {
            return sweep(current);
        } catch (IOException | RuntimeException e) {
            if (!target.isCutAfter(current.at.version())) {
                throw e;
            }
            cut = null;
            return List.of("Another erasure has deleted the history at the same time.");
        }
    }

    private List<String> sweep(Cut current) throws Exception {
        PastFiles past = new PastFiles(log, current.at.version());
        List<String> holders = new ArrayList<>(consumersBehind(current.at, CATCH_UP));
        if (holders.isEmpty() && !isSwept(current.at)) {
            current.writers.beforeLogDeletion(past.uncommitted()).ifPresent(holders::add);
        }
        if (holders.isEmpty()) {
            deleteHistory(current, past, holders);
        }
        uncommitted.deleteDeletedRows(past.uncommitted());
        holders.addAll(holdersAmong(past));
        // This comes last, because an uncommitted file may have been committed since the listing.
        if (!current.kept.isClean(false)) {
            holders.add(
                    "Version %d or a later one may have matching rows again. Stop any job that writes them."
                            .formatted(current.at.version()));
            cut = null;
        }
        return holders;
    }

    /** The files go first, since only the log tells them from uncommitted ones. */
    private void deleteHistory(Cut current, PastFiles past, List<String> holders)
            throws IOException, InterruptedException {
        LostCommits.requireNone(target.update());
        PastFiles.Deletion deletion = past.delete();
        filesDeleted += deletion.deleted();
        holders.addAll(consumersBehind(current.at, CATCH_UP));
        if (holders.isEmpty() && deletion.kept() > 0) {
            holders.add(
                    "A restore or a new consumer has kept %d earlier files."
                            .formatted(deletion.kept()));
        } else if (holders.isEmpty()) {
            if (!isSwept(current.at)) {
                LastWatermarks.repeatAfter(target, current.at);
            }
            logFilesDeleted += LogTruncation.run(current.kept.start().state());
            LOG.info(
                    "The history of table {} starts at version {}.",
                    log.root(),
                    current.at.version());
            LostCommits.requireNone(target.update());
            current.writers.afterLogDeletion().ifPresent(holders::add);
        }
    }

    private List<String> holdersAmong(PastFiles past) throws Exception {
        List<String> holders = uncommitted.holders(past.uncommitted());
        unsearched = past.ofOtherTools();
        if (unsearched.contains("metadata/")) {
            holders.add(
                    "The folder metadata/ may have Iceberg's statistics of the rows. Delete it, and let its writer make it anew.");
        }
        return holders;
    }

    private List<String> consumersBehind(HistoryCut at, String remedy) {
        String tableId = log.snapshot().getMetadata().id();
        return new ConsumerStore(log.storage(), log.root())
                .list().stream()
                        .filter(consumer -> consumer.offset().tableId().equals(tableId))
                        .filter(
                                consumer ->
                                        consumer.inSnapshot()
                                                ? consumer.version() < at.version()
                                                : !at.mayBeJoinedFrom(consumer.version(), true))
                        .map(
                                consumer ->
                                        "The consumer '%s' has yet to read version %d. %s"
                                                .formatted(
                                                        consumer.id(), consumer.version(), remedy))
                        .toList();
    }

    /** Works out the figures that an erasure would have now, and returns what would hold it up. */
    List<String> plan() throws Exception {
        Snapshot latest = target.update();
        Map<AddFile, DeletionVector> matches = target.liveMatches();
        rowsDeleted = FileSearch.count(matches);
        filesRewritten =
                purge().dryRun(true).run(target.environment).filesRemoved()
                        + matches.keySet().stream()
                                .filter(file -> Bin.deletedRows(file) == 0)
                                .count();
        PastFiles past = new PastFiles(log, latest.getVersion());
        filesDeleted = past.count() + filesRewritten;
        logFilesDeleted = LogTruncation.count(latest.state().log(), latest.getVersion() + 1);
        List<String> holders =
                new ArrayList<>(
                        consumersBehind(
                                HistoryCut.after(log, latest),
                                "The erasure will wait for it, so its job must be running."));
        new OtherWriters(latest.state().log())
                .beforeLogDeletion(past.uncommitted())
                .ifPresent(holders::add);
        holders.addAll(holdersAmong(past));
        return holders;
    }

    /** Returns what has been done so far. */
    Progress progress() {
        log.awaitMaintenance();
        return new Progress(
                rowsDeleted,
                filesRewritten,
                filesDeleted,
                logFilesDeleted,
                log.earliestSnapshot(),
                unsearched);
    }

    /** {@code unsearched} has the paths of other tools' files. */
    record Progress(
            long rowsDeleted,
            long filesRewritten,
            long filesDeleted,
            long logFilesDeleted,
            long earliestVersion,
            Set<String> unsearched) {
        static final Progress NONE = new Progress(0, 0, 0, 0, -1, Set.of());
    }
}
