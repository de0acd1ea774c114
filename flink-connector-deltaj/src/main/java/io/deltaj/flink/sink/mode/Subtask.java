package io.deltaj.flink.sink.mode;

import io.deltaj.common.Internal;

/**
 * A writer's place among the writers of its sink.
 *
 * @param restarted whether an earlier attempt of this job has failed
 */
@Internal
public record Subtask(int index, int parallelism, boolean restarted) {}
