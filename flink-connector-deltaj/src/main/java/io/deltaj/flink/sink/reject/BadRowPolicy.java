package io.deltaj.flink.sink.reject;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.OverwriteMode;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.WriteMode;

import org.apache.flink.annotation.Internal;

/** What a sink does with a row that its table refuses. */
@Internal
public enum BadRowPolicy {
    REJECT,
    /** Fails, and the error offers {@code sink.on-bad-row}. */
    FAIL,
    /**
     * Fails whatever the option says. UPDATE, DELETE and MERGE change stored rows, and leaving one
     * out would commit a part of the statement.
     */
    ALWAYS_FAIL;

    /** The advice of {@link #FAIL}. */
    public static final String OFFER =
            "To keep such rows in the table's $rejected and go on, set 'sink.on-bad-row' = 'reject'.";

    public static BadRowPolicy of(SinkSpec spec) {
        WriteMode mode = spec.mode();
        if (mode.commitsOnceAtEnd() && !(mode instanceof OverwriteMode)) {
            return ALWAYS_FAIL;
        }
        return of(spec.options());
    }

    /** Returns the policy of a sink that only takes input rows. */
    public static BadRowPolicy of(TableOptions options) {
        return RuleOptions.rejects(options) ? REJECT : FAIL;
    }

    /** Throws the error, with advice if there is any, unless its row is to be set aside. */
    public void throwUnlessRejecting(BadRowException cause) {
        if (this == ALWAYS_FAIL) {
            throw cause;
        }
        if (this == FAIL) {
            throw cause.withAdvice(OFFER);
        }
    }
}
