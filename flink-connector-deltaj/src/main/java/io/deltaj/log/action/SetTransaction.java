package io.deltaj.log.action;

import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

/**
 * How far an application has written, so that it can tell a retry from new data.
 *
 * @param lastUpdated epoch milliseconds; an entry without them expires as soon as the table sets a
 *     retention for transactions
 */
@Supported
public record SetTransaction(String appId, long version, @Nullable Long lastUpdated)
        implements Action {

    /** Returns an entry updated now. */
    public static SetTransaction of(String appId, long version) {
        return new SetTransaction(appId, version, System.currentTimeMillis());
    }
}
