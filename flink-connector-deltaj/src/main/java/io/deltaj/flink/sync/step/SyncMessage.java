package io.deltaj.flink.sync.step;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * What the writers send to the aggregator, and the aggregator to the committers. Flink CDC needs
 * one type for both.
 */
@Internal
public sealed interface SyncMessage {
    /**
     * All that one writer has for a barrier.
     *
     * @param steps each table's are in order
     * @param endOfInput whether the writer has ended, so that it cannot finish a drop
     */
    record Written(List<Step> steps, boolean endOfInput) implements SyncMessage {}
}
