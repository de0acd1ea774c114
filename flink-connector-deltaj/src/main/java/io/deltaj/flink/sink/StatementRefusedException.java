package io.deltaj.flink.sink;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * The table refuses the one commit of a statement, such as an overwrite. A restart would offer the
 * same commit again while the client waits without an error, so this is marked as not recoverable.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
final class StatementRefusedException extends DeltaException {
    private static final long serialVersionUID = 1L;

    private StatementRefusedException(DeltaException refusal) {
        super(String.valueOf(refusal.getMessage()), refusal);
    }

    /**
     * Returns what to throw for an error of the aggregator or the committer.
     *
     * <p>A refusal is a verdict on the table's content, and has no cause. An error with a cause
     * reports a storage failure, a commit in doubt or lost races, which a restart may cure. A sink
     * that commits at each checkpoint always restarts, and so keeps its state while someone repairs
     * the table.
     */
    static DeltaException classify(SinkSpec spec, DeltaException error) {
        // An interrupt ends the attempts with the conflict of the last race, which is no verdict.
        boolean refused = error.getCause() == null && !Thread.currentThread().isInterrupted();
        return refused && spec.mode().commitsOnceAtEnd()
                ? new StatementRefusedException(error)
                : error;
    }
}
