package io.deltaj.log.files;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;

/** A file of the log is gone or damaged, so that trying the same file again is of no use. */
@Internal
public final class LogFileException extends DeltaException {
    private static final long serialVersionUID = 1L;

    private final boolean missing;

    LogFileException(String message, boolean missing, Exception cause) {
        super(message, cause);
        this.missing = missing;
    }

    public boolean isMissing() {
        return missing;
    }
}
