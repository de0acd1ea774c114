package io.deltaj.log.files;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.CommitInfo;

import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** A commit's file. Nothing is cached: every method reads the file again. */
@Internal
public record Commit(LogDirectory log, LogFile file) {

    public CloseableIterator<Action> actions(Set<ActionKind> kinds) {
        return JsonLogReader.actions(log, file, kinds);
    }

    public Optional<CommitInfo> info() {
        try (CloseableIterator<Action> infos = actions(EnumSet.of(ActionKind.COMMIT_INFO))) {
            return infos.hasNext() ? Optional.of((CommitInfo) infos.next()) : Optional.empty();
        }
    }

    public OptionalLong inCommitTimestamp() {
        return info().map(CommitInfo::inCommitTimestamp)
                .map(OptionalLong::of)
                .orElse(OptionalLong.empty());
    }

    /**
     * Returns the in-commit timestamp of a commit that must have one, since the table enables them.
     */
    public long requireInCommitTimestamp() {
        return inCommitTimestamp()
                .orElseThrow(
                        () -> {
                            String reason =
                                    "it has no inCommitTimestamp, though the table enables them";
                            return log.damaged(
                                    log.locate(file), reason, new IllegalArgumentException(reason));
                        });
    }
}
