package io.deltaj.flink.sync.commit;

import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.commit.IdentityCheck;
import io.deltaj.flink.sink.commit.SinkRetry;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sync.alter.AlterationCommit;
import io.deltaj.flink.sync.alter.AlterationReceipts;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.StepCommit;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Commits one table's rows and alterations. One thread at a time may use it. */
final class MirrorCommitter implements Closeable {
    private final SyncSpec spec;
    private final TableRef table;
    private final String tableId;
    private final DeltaLog log;
    private final WriterResources resources;
    private final SyncCommitter.Listener listener;
    private @Nullable TableCommitter rows;

    /** The key for which {@link #rows} was opened. */
    private List<String> key = List.of();

    MirrorCommitter(
            SyncSpec spec,
            FoundTable found,
            WriterResources resources,
            SyncCommitter.Listener listener) {
        this.spec = spec;
        this.table = found.ref();
        this.tableId = found.id();
        this.log = found.log();
        this.resources = resources;
        this.listener = listener;
    }

    String tableId() {
        return tableId;
    }

    /**
     * Makes a commit, or returns false if the table has it already.
     *
     * @param restored whether an earlier run may have made it
     */
    boolean commit(StepCommit commit, boolean restored) throws IOException {
        if (commit instanceof StepCommit.OfRows written) {
            SourcePosition latest = written.latest();
            return committerOf(written)
                    .commit(
                            written.committable(),
                            restored,
                            snapshot ->
                                    latest == null
                                            ? List.of()
                                            : SyncProperties.recordRow(snapshot, latest));
        }
        closeRows();
        long startNanos = System.nanoTime();
        return SinkRetry.run(
                table,
                retry -> alter(retry, (StepCommit.OfAlterations) commit, restored, startNanos));
    }

    private boolean alter(
            CommitRetry.Attempt retry,
            StepCommit.OfAlterations commit,
            boolean restored,
            long startNanos)
            throws IOException {
        Snapshot snapshot = log.update();
        TableOptions options = optionsFor(snapshot);
        Committable identity = commit.committable();
        Optional<String> appId =
                new IdentityCheck(options, log).appIdToCommit(identity, restored, snapshot);
        if (appId.isEmpty()) {
            return false;
        }
        AlterationCommit content =
                AlterationCommit.prepare(
                        options,
                        log,
                        resources,
                        Objects.requireNonNullElse(spec.timeZone(), ZoneOffset.UTC),
                        snapshot,
                        commit.alterations());
        List<Action> actions = new ArrayList<>();
        actions.add(SetTransaction.of(appId.get(), identity.version()));
        actions.add(AlterationReceipts.of(commit.receipt()));
        actions.addAll(content.actions());
        long version =
                retry.commit(
                        content.transaction(),
                        actions,
                        TableCommitter.annotated(
                                options, content.operation(), identity.watermark()));
        Duration duration = Duration.ofNanos(System.nanoTime() - startNanos);
        listener.committed(
                new TableCommitter.Report(
                        version, WrittenTotals.of(List.of()), 0, retry.number(), duration),
                commit.alterations().size());
        return true;
    }

    private TableOptions optionsFor(Snapshot snapshot) {
        return RuleOptions.withStored(spec.optionsOf(table), snapshot);
    }

    private TableCommitter committerOf(StepCommit.OfRows written) throws IOException {
        if (rows == null || !key.equals(written.key())) {
            closeRows();
            key = written.key();
            Metadata layout = written.committable().flushes().get(0).layout().metadata();
            rows =
                    new TableCommitter(
                            sinkSpec(new PrimaryKey(key), layout),
                            log,
                            resources,
                            report -> listener.committed(report, 0));
        }
        return rows;
    }

    /**
     * A committer needs only the key, since each flush brings its columns and its merge rule. Any
     * flush may have partial rows, and a column that another engine has dropped comes back.
     */
    private SinkSpec sinkSpec(PrimaryKey primaryKey, Metadata layout) {
        TableOptions options =
                optionsFor(log.update())
                        .with(
                                DeltaOptions.SINK_SCHEMA_EVOLUTION,
                                DeltaOptions.SchemaEvolution.MERGE);
        RowType keyType = primaryKey.typeIn(layout.schema());
        ChangeRules rules =
                new ChangeRules(DeltaOptions.Merge.PARTIAL, List.of(), Duration.ZERO, null);
        WriteMode mode =
                primaryKey.isEmpty()
                        ? new AppendMode(List.of())
                        : new UpsertMode(table, keyType, primaryKey, rules, List.of(), true);
        return new SinkSpec(
                options,
                keyType,
                List.of(),
                List.of(),
                Map.of(),
                SinkSpec.Creation.IF_MISSING,
                null,
                mode,
                spec.timeZone());
    }

    /** Closes it once its compaction is done, which an idle table would not ask for again. */
    void retire() throws IOException {
        try {
            if (rows != null) {
                rows.awaitBackgroundWork();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for a compaction.");
        } finally {
            close();
        }
    }

    private void closeRows() throws IOException {
        TableCommitter open = rows;
        rows = null;
        closeAll(Collections.singletonList(open));
    }

    @Override
    public void close() throws IOException {
        closeAll(List.<AutoCloseable>of(this::closeRows, log::awaitMaintenance));
    }

    static void closeAll(List<? extends @Nullable AutoCloseable> open) throws IOException {
        try {
            IOUtils.closeAll(open);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }
}
