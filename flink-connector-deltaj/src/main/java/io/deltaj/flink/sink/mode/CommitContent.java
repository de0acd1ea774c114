package io.deltaj.flink.sink.mode;

import io.deltaj.log.Operation;
import io.deltaj.log.action.Action;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * The file actions of one commit, and how the table's history describes them. The sink adds the
 * transaction identity, changed metadata and {@code sink.user-metadata}.
 *
 * @param blindAppend whether the actions do not depend on the table's rows
 * @param preservesRowIds whether every copied or updated row keeps its row id
 */
@Internal
public record CommitContent(
        List<? extends Action> actions,
        Operation operation,
        boolean blindAppend,
        boolean preservesRowIds) {

    /** Describes changes that do not claim to preserve row ids. */
    public CommitContent(List<? extends Action> actions, Operation operation, boolean blindAppend) {
        this(actions, operation, blindAppend, false);
    }
}
