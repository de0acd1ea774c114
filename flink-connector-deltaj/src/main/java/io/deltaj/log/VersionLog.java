package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.CommitInfo;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One commit. */
@Supported
@SuppressWarnings("DoNotCallSuggester")
public final class VersionLog {
    private VersionLog() {}

    public long getVersion() {
        throw new UnsupportedOperationException("PENDING");
    }

    public long getTimestamp() {
        throw new UnsupportedOperationException("PENDING");
    }

    public Optional<CommitInfo> getCommitInfo() {
        throw new UnsupportedOperationException("PENDING");
    }

    public List<Action> getActions() {
        return actions().toList();
    }

    /** Streams the actions in the order of the file. It may be called again. */
    public CloseableIterator<Action> actions() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Streams some kinds of action, without parsing the others. */
    @Internal
    public CloseableIterator<Action> actions(Set<ActionKind> kinds) {
        throw new UnsupportedOperationException("PENDING");
    }
}
