package io.deltaj.log.history;

import io.deltaj.common.Internal;

/**
 * A version or a time lies outside a table's retained history: the log was cleaned up past it, or
 * has not reached it yet. The supported API documents it as an {@link IllegalArgumentException}.
 */
@Internal
public final class VersionUnavailableException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final long earliestVersion;

    VersionUnavailableException(String message, long earliestVersion) {
        super(message);
        this.earliestVersion = earliestVersion;
    }

    /** Returns the oldest version for which the same request would have succeeded. */
    public long earliestVersion() {
        return earliestVersion;
    }
}
