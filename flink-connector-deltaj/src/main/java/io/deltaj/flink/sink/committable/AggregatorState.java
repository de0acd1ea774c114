package io.deltaj.flink.sink.committable;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * A sink's identity, and how far it has got.
 *
 * @param tableId null until a writer has sent something
 * @param last the version of the last committable
 * @param inherited what {@code last} was when the run that emitted it began. While that run's
 *     commits are pending, the table may still be there
 * @param baseVersion the base of the last committable, or of a statement's coming one
 * @param aligned false in a job without checkpoints, whose savepoints Flink does not align
 * @param statementDone whether the one commit of a statement has been emitted
 * @param held flushes that wait for the end of the input
 */
@Internal
public record AggregatorState(
        @Nullable String tableId,
        String appId,
        long last,
        long inherited,
        long baseVersion,
        boolean aligned,
        boolean statementDone,
        List<Flush> held) {

    public AggregatorState {
        held = List.copyOf(held);
    }

    /** Whether a {@code txn} version in the table is one that led up to this state. */
    public boolean accountsFor(long version) {
        return version == inherited || (TxnVersions.ofSameRun(version, last) && version <= last);
    }
}
