package io.deltaj.flink.sink.mode;

import io.deltaj.common.Internal;

/** What is committed before a writer's flushes, and may be missing from the table that it reads. */
@Internal
public enum Backlog {
    /** Only the writer's own flushes, which it keeps track of. */
    NONE,
    /** Also the flushes of an earlier writer, whose place it has taken. */
    FLUSHES,
    /**
     * Also a change of the stored rows or of their meaning, such as a truncate. So the writer must
     * leave everything that depends on them to the committer.
     */
    REDEFINITION
}
