package io.deltaj.flink.sink.commit;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.directory.Registration;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.writer.FileRewriter;
import io.deltaj.flink.sink.writer.TargetTable;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Commits one table's committables exactly once, in every write mode.
 *
 * <p>An attempt checks the identity, fits the files to the metadata and asks the mode for its
 * actions, all against one snapshot. It then commits as exactly the next version, so nothing that
 * it concluded can be outdated when the commit succeeds. After a lost race it starts over, and once
 * it has lost several, or one that took long, it asks other writers for a turn.
 */
@Internal
public final class TableCommitter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableCommitter.class);

    private final SinkSpec spec;
    private final Consumer<Report> listener;
    private final DeltaLog log;
    private final TargetTable table;
    private final IdentityCheck identity;
    private final FileRewriter rewriter;
    private final RejectsCommitter rejects;
    private final BackgroundWork background;
    private final ModeCommitter mode;

    /**
     * A commit that this committer made.
     *
     * @param rejected how many rows the table refused only at the commit
     * @param duration of all attempts
     */
    public record Report(
            long version, WrittenTotals written, long rejected, int attempts, Duration duration) {}

    /**
     * Opens the table's log and the mode's committer.
     *
     * @param listener called on the committing thread after each commit
     */
    public TableCommitter(SinkSpec spec, WriterResources resources, Consumer<Report> listener)
            throws IOException {
        this(spec, spec.table().open(), resources, listener);
    }

    /** Takes the table's log, for a caller that has already read it. */
    public TableCommitter(
            SinkSpec spec, DeltaLog log, WriterResources resources, Consumer<Report> listener)
            throws IOException {
        this.spec = spec;
        this.listener = listener;
        this.log = log;
        this.table = new TargetTable(spec);
        this.identity = new IdentityCheck(spec, log);
        this.rejects = new RejectsCommitter(spec, log, resources);
        this.rewriter = new FileRewriter(spec, log.storage(), resources, rejects.late());
        this.background = new BackgroundWork(spec, log, resources);
        CommitterContext context =
                new CommitterContext(
                        spec.options(), log, resources, spec.readZone(), rejects.late());
        this.mode = spec.mode().createCommitter(context);
        try {
            background.start();
        } catch (RuntimeException | Error e) {
            IOUtils.closeQuietly(this);
            throw e;
        }
    }

    /** Returns the gauges of the background work, by metric name. */
    public Map<String, LongSupplier> gauges() {
        return background.gauges();
    }

    /**
     * Commits the committable, or returns false if it needs no commit, usually because the table
     * has it already.
     *
     * @param restored whether an earlier run may have committed it
     */
    public boolean commit(Committable committable, boolean restored) throws IOException {
        return commit(committable, restored, snapshot -> List.of());
    }

    /**
     * Like {@link #commit(Committable, boolean)}, and adds more {@code txn} actions to the rows.
     */
    public boolean commit(
            Committable committable,
            boolean restored,
            Function<Snapshot, List<SetTransaction>> marks)
            throws IOException {
        long startNanos = System.nanoTime();
        if (committable.isOnlyWatermark()) {
            return SinkRetry.run(
                    spec.table(),
                    retry -> attemptWatermark(retry, committable, restored, startNanos));
        }
        List<Flush> flushes = new ArrayList<>(committable.flushes());
        rejects.begin(committable);
        return SinkRetry.run(
                spec.table(),
                retry -> attempt(retry, committable, flushes, marks, restored, startNanos));
    }

    private boolean attempt(
            CommitRetry.Attempt retry,
            Committable committable,
            List<Flush> flushes,
            Function<Snapshot, List<SetTransaction>> marks,
            boolean restored,
            long startNanos)
            throws IOException {
        Snapshot snapshot = log.update();
        boolean streaming = isOneOfMany(committable);
        Optional<String> appId = identity.appIdToCommit(committable, restored, snapshot);
        if (appId.isEmpty() || (!streaming && rejects.hasOnlyCommit(committable))) {
            LOG.info("Table {} needs no commit for {}", spec.table(), committable);
            if (!streaming && isFor(committable, snapshot)) {
                // The run that committed may have ended before it gave the table its name.
                Registration.complete(spec.table(), log);
                rejects.commitAfterOtherRun(committable, snapshot);
            }
            return false;
        }
        if (restored && retry.number() == 1) {
            checkRestored(committable, snapshot);
            rejects.late().recover();
            PendingFiles.dropBrokenHints(log, flushes, rejects.late());
        }
        if (!snapshot.exists()) {
            PendingFiles.requireNotDropped(log, flushes);
        }
        CommitAttempt attempt = fit(committable, flushes, snapshot);
        CommitContent content = mode.prepare(attempt);
        List<SetTransaction> txns = new ArrayList<>();
        txns.add(SetTransaction.of(appId.get(), committable.version()));
        txns.addAll(marks.apply(snapshot));
        if (streaming) {
            rejects.commitBeforeTable(committable, restored);
        } else {
            txns.addAll(rejects.stage(committable));
        }
        boolean changes = !changesNothing(attempt, content);
        if (changes) {
            long version =
                    commitNextVersion(retry, attempt, content, txns, committable.watermark());
            LOG.info("Table {} has {} as version {}", spec.table(), committable, version);
            afterCommit(attempt, version, retry.number(), startNanos);
        }
        if (!streaming) {
            rejects.commitAfterTable(committable, restored);
        }
        if (changes) {
            background.afterCommit(attempt);
        }
        return true;
    }

    /** The write mode has no part in this, so an idle sink need not read the table's files. */
    private boolean attemptWatermark(
            CommitRetry.Attempt retry, Committable committable, boolean restored, long startNanos) {
        Snapshot snapshot = log.update();
        Optional<String> appId = identity.appIdToCommit(committable, restored, snapshot);
        if (appId.isEmpty()) {
            return false;
        }
        CommitWatermark watermark = Objects.requireNonNull(committable.watermark());
        long version =
                retry.commit(
                        Transaction.start(log, snapshot).forbidRebase(),
                        List.of(SetTransaction.of(appId.get(), watermark.millis())),
                        annotated(spec.options(), Operation.of("STREAMING UPDATE"), watermark));
        Duration duration = Duration.ofNanos(System.nanoTime() - startNanos);
        listener.accept(
                new Report(version, WrittenTotals.of(List.of()), 0, retry.number(), duration));
        return true;
    }

    private boolean isOneOfMany(Committable committable) {
        return committable.version() != TxnVersions.ONLY && !spec.mode().commitsOnceAtEnd();
    }

    private static boolean isFor(Committable committable, Snapshot snapshot) {
        return snapshot.exists() && snapshot.getMetadata().id().equals(committable.tableId());
    }

    private void checkRestored(Committable committable, Snapshot snapshot) throws IOException {
        if (!spec.mode().canCommit(committable.mode(), snapshot)) {
            throw RecoveryErrors.otherMode(spec.table(), committable.mode(), spec.mode().name());
        }
        PendingFiles.requirePresent(log, committable.flushes());
    }

    /**
     * Fits the flushes to the snapshot. A flush whose files had to be rewritten is replaced in the
     * list, so that the next attempt does not rewrite them again.
     */
    private CommitAttempt fit(Committable committable, List<Flush> flushes, Snapshot snapshot)
            throws IOException {
        Metadata metadata =
                table.metadataFor(
                        snapshot, flushes.stream().map(Flush::layout).distinct().toList());
        Protocol protocol = table.protocolFor(snapshot, metadata);
        for (int i = 0; i < flushes.size(); i++) {
            if (!rewriter.fits(flushes.get(i), metadata)) {
                // Rejected rows are known by their place in the files that the checkpoint names.
                Flush written = committable.flushes().get(i);
                flushes.set(i, rewriter.rewrite(written, snapshot, metadata, protocol));
            }
        }
        return new CommitAttempt(
                snapshot,
                metadata,
                protocol,
                flushes.stream().map(Flush::result).filter(result -> !result.isEmpty()).toList(),
                committable.baseVersion(),
                spec.redefinesTable(),
                isOneOfMany(committable));
    }

    /**
     * A checkpoint is committed even without actions, as when all its rows were rejected. The next
     * committable expects to find its {@code txn} version in the table, and so a restore of older
     * state is noticed before it rejects those rows again.
     */
    private static boolean changesNothing(CommitAttempt attempt, CommitContent content) {
        return !attempt.streaming() && content.actions().isEmpty() && !changesMetadata(attempt);
    }

    private static boolean changesMetadata(CommitAttempt attempt) {
        return !attempt.snapshot().exists()
                || !attempt.metadata().equals(attempt.snapshot().getMetadata());
    }

    /** Throws a conflict, which is retried, if another writer has taken the version. */
    private long commitNextVersion(
            CommitRetry.Attempt retry,
            CommitAttempt attempt,
            CommitContent content,
            List<SetTransaction> txns,
            @Nullable CommitWatermark watermark) {
        Transaction transaction = Transaction.start(log, attempt.snapshot()).forbidRebase();
        if (changesMetadata(attempt)) {
            transaction.updateMetadata(attempt.metadata());
        }
        if (!content.blindAppend()) {
            transaction.readWholeTable();
        }
        if (content.preservesRowIds()) {
            transaction.preservesRowIds();
        }
        if (!spec.mode().addsRows()) {
            transaction.addsNoNewRows();
        }
        List<Action> actions = new ArrayList<>(txns);
        actions.addAll(content.actions());
        Operation operation = annotated(spec.options(), content.operation(), watermark);
        return retry.commit(
                transaction,
                actions,
                attempt.snapshot().exists() ? operation : TableFolder.claim(log, operation));
    }

    /** Adds what every commit of a sink records in the table's history. */
    public static Operation annotated(
            TableOptions options, Operation operation, @Nullable CommitWatermark watermark) {
        String text = options.find(DeltaOptions.SINK_USER_METADATA).orElse(null);
        return (watermark == null ? operation : watermark.addTo(operation)).withUserMetadata(text);
    }

    private void afterCommit(CommitAttempt attempt, long version, int attempts, long startNanos)
            throws IOException {
        Duration duration = Duration.ofNanos(System.nanoTime() - startNanos);
        listener.accept(
                new Report(
                        version,
                        WrittenTotals.of(attempt.files()),
                        rejects.late().rows(),
                        attempts,
                        duration));
        if (!attempt.snapshot().exists()) {
            TableFolder.release(log);
        }
        mode.committed(version);
        Registration.complete(spec.table(), log);
    }

    /** Waits for the compaction that its commits have asked for, which closing would abandon. */
    public void awaitBackgroundWork() throws InterruptedException {
        background.awaitIdle();
        rejects.awaitIdle();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(background, mode, rejects, log::awaitMaintenance);
    }
}
