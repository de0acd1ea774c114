package io.deltaj.flink.sync.spec;

import com.google.errorprone.annotations.FormatMethod;

import io.deltaj.common.TableError;

import org.jspecify.annotations.Nullable;

/** Starts the errors about a sink's options, which concern no one table. */
final class SyncError {
    static final String SINK = "The sink of many tables";

    private SyncError() {}

    @FormatMethod
    static TableError<IllegalArgumentException> of(String clause, @Nullable Object... args) {
        return TableError.about(SINK, clause, args).as(IllegalArgumentException::new);
    }
}
