package io.deltaj.log.files;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

/** A log file is missing or damaged, so reading the same file again cannot succeed. */
@Internal
public final class LogFileException extends DeltaException {
    private static final long serialVersionUID = 1L;

    private final boolean missing;

    private LogFileException(String message, @Nullable Throwable cause, boolean missing) {
        super(message, cause);
        this.missing = missing;
    }

    static LogFileException missing(String message, @Nullable Throwable cause) {
        return new LogFileException(message, cause, true);
    }

    static LogFileException damaged(String message, @Nullable Throwable cause) {
        return new LogFileException(message, cause, false);
    }

    public boolean isMissing() {
        return missing;
    }
}
