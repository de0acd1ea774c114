package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

/** A commit that is in the table. */
@Supported
public final class CommitResult {
    private final long version;
    private final int attempts;

    @Internal
    public CommitResult(long version, int attempts) {
        this.version = version;
        this.attempts = attempts;
    }

    public long getVersion() {
        return version;
    }

    /** Returns how often the log entry was put: 1 unless a race was lost or storage failed. */
    public int getAttempts() {
        return attempts;
    }

    @Override
    public String toString() {
        return "version " + version;
    }
}
