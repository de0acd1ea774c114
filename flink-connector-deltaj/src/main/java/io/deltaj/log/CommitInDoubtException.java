package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Supported;
import io.deltaj.common.TableError;

import org.jspecify.annotations.Nullable;

/**
 * Storage failed, and the commit may or may not be in the table. Do not delete its data files. A
 * retry is safe only if the actions include a {@code SetTransaction}, which shows whether the first
 * try succeeded.
 */
@Supported
public final class CommitInDoubtException extends DeltaException {
    private static final long serialVersionUID = 1L;

    private CommitInDoubtException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    static CommitInDoubtException of(String table, long version, String txnId, Throwable cause) {
        return TableError.in(
                        table, "cannot tell whether version %s was committed: %s", version, cause)
                .causedBy(cause)
                .as(CommitInDoubtException::new)
                .remedy(
                        "If it was, the history shows it with txnId %s; look before trying again",
                        txnId);
    }
}
