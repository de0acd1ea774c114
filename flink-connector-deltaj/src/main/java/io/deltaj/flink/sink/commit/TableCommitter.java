package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitContent;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.flink.sink.mode.ModeCommitter;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.TargetTable;
import io.deltaj.flink.sink.writer.TaskResources;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.conflict.ConcurrentWriteException;

import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The commit loop of every mode. An attempt checks the identity, fits the files to the metadata and
 * asks the mode for its actions, all against one snapshot, and then puts the very next version. So
 * nothing that it concluded can be outdated when the put succeeds.
 */
final class TableCommitter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TableCommitter.class);
    private static final int MAX_ATTEMPTS = 1000;
    private static final int MAX_PAUSE_MILLIS = 500;

    private final SinkSpec spec;
    private final DeltaLog log;
    private final TargetTable table;
    private final IdentityCheck identity;
    private final FileRewriter rewriter;
    private final CommitMetrics metrics;
    private final AutoCompaction compaction;
    private final ModeCommitter mode;

    TableCommitter(SinkSpec spec, CommitterInitContext context) throws IOException {
        WriterResources resources = TaskResources.of(context, spec.options());
        this.spec = spec;
        this.log = spec.openLog();
        this.table = new TargetTable(spec);
        this.identity = new IdentityCheck(spec, log);
        this.rewriter = new FileRewriter(spec.options(), log.storage(), resources);
        this.metrics = new CommitMetrics(context.metricGroup());
        this.compaction = new AutoCompaction(spec, log, resources, context.metricGroup());
        this.mode =
                spec.mode()
                        .createCommitter(
                                new CommitterContext(
                                        spec.options(),
                                        log,
                                        resources,
                                        spec.readZone(),
                                        spec.redefinesTable()));
        mode.gauges().forEach((name, value) -> context.metricGroup().gauge(name, value::getAsLong));
        compaction.opened();
    }

    /** Returns false if the committable turns out to be in the table already. */
    boolean commit(Committable committable, boolean restored)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        List<Flush> flushes = new ArrayList<>(committable.flushes());
        for (int attempts = 1; attempts <= MAX_ATTEMPTS; attempts++) {
            Snapshot snapshot = log.update();
            Optional<String> appId = identity.appIdToCommit(committable, restored, snapshot);
            if (appId.isEmpty()) {
                LOG.info("Table {} needs no commit for {}", spec.table(), committable);
                return false;
            }
            if (restored && attempts == 1) {
                checkRestored(committable, snapshot);
            }
            CommitAttempt attempt = fit(committable, flushes, snapshot);
            CommitContent changes = mode.prepare(attempt);
            if (changesNothing(attempt, changes)) {
                return true;
            }
            if (putNext(attempt, changes, SetTransaction.of(appId.get(), committable.version()))) {
                long version = snapshot.getVersion() + 1;
                LOG.info("Table {} has {} as version {}", spec.table(), committable, version);
                metrics.committed(version, attempt.files(), attempts, start);
                if (!snapshot.exists()) {
                    TableFolder.release(log);
                }
                mode.committed(version);
                compaction.committed(attempt);
                return true;
            }
            // Writers that lost together must not try together again.
            Thread.sleep(
                    ThreadLocalRandom.current()
                            .nextInt(Math.min(attempts * attempts, MAX_PAUSE_MILLIS)));
        }
        throw new DeltaException(
                "Table %s is too busy: other writers were first %s times in a row. Let them commit less often."
                        .formatted(spec.table(), MAX_ATTEMPTS));
    }

    private void checkRestored(Committable committable, Snapshot snapshot) throws IOException {
        if (!spec.mode().canCommit(committable.mode(), snapshot)) {
            throw RecoveryErrors.otherMode(spec.table(), committable.mode(), spec.mode().name());
        }
        PendingFiles.requirePresent(log, committable.flushes());
    }

    /** Replaces flushes that had to be rewritten, so that the next attempt need not do it again. */
    private CommitAttempt fit(Committable committable, List<Flush> flushes, Snapshot snapshot)
            throws IOException {
        if (flushes.stream().anyMatch(flush -> flush.result() instanceof WriteResult.Undecoded)) {
            throw RecoveryErrors.undecoded(spec.table());
        }
        Metadata metadata =
                table.metadataFor(
                        snapshot, flushes.stream().map(Flush::layout).distinct().toList());
        Protocol protocol = table.protocolFor(snapshot, metadata);
        for (int i = 0; i < flushes.size(); i++) {
            flushes.set(i, rewriter.refit(flushes.get(i), snapshot, metadata, protocol));
        }
        return new CommitAttempt(
                snapshot,
                metadata,
                protocol,
                flushes.stream().map(Flush::result).filter(result -> !result.isEmpty()).toList(),
                committable.baseVersion(),
                spec.redefinesTable(),
                committable.version() != TxnVersions.ONLY && !spec.mode().commitsOnceAtEnd());
    }

    /** Returns false if another writer has taken the version. */
    private boolean putNext(CommitAttempt attempt, CommitContent changes, SetTransaction position) {
        Snapshot snapshot = attempt.snapshot();

        Transaction transaction = Transaction.start(log, snapshot);
        transaction.forbidRebase();
        if (!snapshot.exists() || !attempt.metadata().equals(snapshot.getMetadata())) {
            transaction.updateMetadata(attempt.metadata());
        }
        if (!changes.blindAppend()) {
            transaction.readWholeTable();
        }
        if (changes.preservesRowIds()) {
            transaction.preservesRowIds();
        }
        if (!spec.mode().addsRows()) {
            transaction.addsNoNewRows();
        }
        List<Action> actions = new ArrayList<>(changes.actions().size() + 1);
        actions.add(position);
        actions.addAll(changes.actions());
        Operation operation =
                new Operation(
                        changes.operation(),
                        changes.parameters(),
                        changes.metrics(),
                        spec.options().find(DeltaOptions.SINK_USER_METADATA).orElse(null));
        try {
            transaction.commit(
                    actions, snapshot.exists() ? operation : TableFolder.claim(log, operation));
            return true;
        } catch (ConcurrentWriteException lostRace) {
            LOG.debug(
                    "Lost version {} of table {}",
                    snapshot.getVersion() + 1,
                    spec.table(),
                    lostRace);
            return false;
        }
    }

    /** A checkpoint's commit is needed even without actions: the next one follows its identity. */
    private static boolean changesNothing(CommitAttempt attempt, CommitContent changes) {
        return !attempt.streaming()
                && changes.actions().isEmpty()
                && attempt.snapshot().exists()
                && attempt.metadata().equals(attempt.snapshot().getMetadata());
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(compaction, mode, log::awaitMaintenance);
    }
}
