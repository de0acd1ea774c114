package io.deltaj.flink.sync.event;

import org.apache.flink.annotation.PublicEvolving;

import java.io.Serializable;

/**
 * Where a change lies in the source's log. It lets the sink place a truncate among rows that took
 * another way, such as another Kafka partition.
 *
 * @param millis the source's time of the change
 * @param offset the change's place in the log, such as PostgreSQL's LSN
 */
@PublicEvolving
public record SourcePosition(long millis, long offset) implements Serializable {
    /**
     * Whether this change certainly came first. Time and offset must agree, because clocks step
     * back and offsets start anew after a failover.
     */
    public boolean isBefore(SourcePosition other) {
        return offset < other.offset && millis <= other.millis;
    }
}
