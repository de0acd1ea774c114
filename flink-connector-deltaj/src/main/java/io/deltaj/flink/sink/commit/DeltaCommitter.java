package io.deltaj.flink.sink.commit;

import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;

/**
 * The last stage. Flink runs as many of these as writers, but sends committables to the first only;
 * the others open nothing.
 *
 * <p>A failure is thrown, which fails the job and keeps the committable in its checkpoint. Flink's
 * way to signal a known failure would drop the rows and carry on.
 */
@Internal
public final class DeltaCommitter implements Committer<Committable> {
    private final SinkSpec spec;
    private final CommitterInitContext context;
    private @Nullable TableCommitter table;

    public DeltaCommitter(SinkSpec spec, CommitterInitContext context) throws IOException {
        this.spec = spec;
        this.context = context;
        if (context.getTaskInfo().getIndexOfThisSubtask() == 0) {
            // A mode may take long to open, and no checkpoint can time out during initialization.
            table = new TableCommitter(spec, context);
        }
    }

    @Override
    public void commit(Collection<CommitRequest<Committable>> requests)
            throws IOException, InterruptedException {
        for (CommitRequest<Committable> request : requests) {
            if (table == null) {
                table = new TableCommitter(spec, context);
            }
            if (!table.commit(request.getCommittable(), isRestored(request.getCommittable()))) {
                request.signalAlreadyCommitted();
            }
        }
    }

    /** Whether an earlier run of this task may have been asked to commit the same. */
    private boolean isRestored(Committable committable) {
        return committable.checkpointId() <= context.getRestoredCheckpointId().orElse(-1)
                || (committable.version() == TxnVersions.ONLY
                        && context.getTaskInfo().getAttemptNumber() > 0);
    }

    @Override
    public void close() throws Exception {
        if (table != null) {
            table.close();
        }
    }
}
