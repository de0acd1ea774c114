package io.deltaj.flink.sync.cdc;

import com.google.errorprone.annotations.FormatMethod;

import io.deltaj.common.TableError;

import org.jspecify.annotations.Nullable;

/** Starts the errors about a pipeline's set-up, which concern no one table. */
final class PipelineError {
    private PipelineError() {}

    @FormatMethod
    static TableError<IllegalArgumentException> of(String clause, @Nullable Object... args) {
        return TableError.about("The pipeline's deltaj sink", clause, args)
                .as(IllegalArgumentException::new);
    }
}
