package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

/**
 * Storage failed, and the commit may or may not be in the table. Its files must stay. Only a {@code
 * SetTransaction} among its actions makes another try safe.
 */
@Supported
public final class CommitInDoubtException extends DeltaException {
    private static final long serialVersionUID = 1L;

    @Internal
    public CommitInDoubtException(
            String table, long version, String txnId, @Nullable Throwable cause) {
        super(
                ("Cannot tell whether version %s of table %s was committed: %s. If it was, the"
                                + " history shows it with txnId %s; look before trying again.")
                        .formatted(version, table, cause, txnId),
                cause);
    }
}
