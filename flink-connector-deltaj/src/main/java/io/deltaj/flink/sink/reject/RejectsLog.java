package io.deltaj.flink.sink.reject;

import io.deltaj.common.TableError;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.flink.sink.compact.BackgroundCompactor;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.CommitRetry;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A committer's access to the {@link RejectsTable}: it appends files, and compacts them. */
@Internal
public final class RejectsLog implements AutoCloseable {
    private static final int MAX_ATTEMPTS = 1000;

    private final DeltaLog log;
    private final TableOptions options;
    private final WriterResources resources;
    private final boolean compacts;
    private @Nullable BackgroundCompactor compactor;

    /** Reads nothing yet. */
    public RejectsLog(SinkSpec spec, WriterResources resources) {
        this.options = TableOptions.of(RejectsTable.of(spec.table()), Map.of());
        this.log = options.table().open();
        this.resources = resources;
        this.compacts = spec.options().find(DeltaOptions.SINK_AUTO_COMPACT).orElse(true);
    }

    public DeltaLog log() {
        return log;
    }

    /** Decides from a snapshot whether an append is still to be made. */
    @FunctionalInterface
    public interface Due {
        boolean test(Snapshot snapshot) throws IOException;
    }

    /**
     * Appends files as the version after a snapshot in which they are due, and creates the table if
     * it is missing.
     */
    public void append(List<AddFile> files, SetTransaction txn, Due due) throws IOException {
        List<Action> actions = new ArrayList<>(List.of(txn));
        actions.addAll(files);
        Operation operation =
                WrittenTotals.of(files)
                        .addTo(Operation.of("WRITE").withParameter("mode", "Append"));
        CommitRetry.runAskingForTurns(
                MAX_ATTEMPTS,
                conflict -> conflict,
                retry -> {
                    Snapshot snapshot = RejectsTable.createIfMissing(log);
                    if (!due.test(snapshot)) {
                        return false;
                    }
                    checkColumns(snapshot.getMetadata());
                    retry.commit(
                            Transaction.start(log, snapshot).forbidRebase(), actions, operation);
                    return true;
                });
    }

    /** Writers do not read this log, so their files have the columns of the first definition. */
    private void checkColumns(Metadata metadata) {
        StructType stored = metadata.columns().physicalSchema();
        boolean fits =
                metadata.partitionColumns().isEmpty()
                        && RejectsTable.SCHEMA.fields().stream()
                                .allMatch(
                                        column ->
                                                stored.find(column.name())
                                                        .filter(
                                                                found ->
                                                                        found.type()
                                                                                .equals(
                                                                                        column
                                                                                                .type()))
                                                        .isPresent());
        if (!fits) {
            throw TableError.of(
                            log.root(),
                            "holds rejected rows, and no longer has the unpartitioned columns %s",
                            RejectsTable.SCHEMA.names())
                    .remedy("Undo that change with RESTORE");
        }
    }

    /**
     * Merges small files in the background, since each checkpoint with a bad row adds one.
     *
     * @param last whether to wait, because the job ends after this commit
     */
    public void compact(boolean last) throws InterruptedIOException {
        if (!compacts) {
            return;
        }
        if (compactor == null) {
            compactor = BackgroundCompactor.start(log, options, resources);
        }
        if (last) {
            compactor.committedLast();
        } else {
            compactor.committed();
        }
    }

    public void awaitCompaction() throws InterruptedException {
        if (compactor != null) {
            compactor.awaitIdle();
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(compactor, log::awaitMaintenance);
    }
}
