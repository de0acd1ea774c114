package io.deltaj.common;

import org.jspecify.annotations.Nullable;

/** A table cannot be read or written as asked. The message names table, cause and remedy. */
@Supported
public class DeltaException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public DeltaException(String message) {
        super(message);
    }

    public DeltaException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
