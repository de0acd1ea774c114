package io.deltaj.log;

import io.deltaj.common.Supported;

/** The outcome of a successful commit. */
@Supported
public final class CommitResult {
    private final long version;
    private final int attempts;

    CommitResult(long version, int attempts) {
        this.version = version;
        this.attempts = attempts;
    }

    public long getVersion() {
        return version;
    }

    /** Returns how many puts the commit took: 1 unless it lost a race or storage failed. */
    public int getAttempts() {
        return attempts;
    }

    @Override
    public String toString() {
        return "version " + version;
    }
}
