package io.deltaj.flink.sink.mode;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.HashRange;

/**
 * A writer's place among the writers of its sink.
 *
 * @param checkpointed false if the job commits only once, at its end
 * @param restarted whether an earlier attempt of this job has failed
 */
@Internal
public record Subtask(int index, int parallelism, boolean checkpointed, boolean restarted) {
    /** Returns the routing hashes that a shuffle by key sends to this writer. */
    public HashRange ownRange() {
        return HashRange.ofWriter(index, parallelism);
    }
}
