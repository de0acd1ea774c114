package io.deltaj.log.action;

import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

/**
 * The last version that an application committed, which makes its writes idempotent.
 *
 * @param lastUpdated epoch milliseconds; an entry without this time expires as soon as the table
 *     sets a retention for transactions
 */
@Supported
public record SetTransaction(String appId, long version, @Nullable Long lastUpdated)
        implements Action {

    /** Returns an entry whose {@code lastUpdated} is the current time. */
    public static SetTransaction of(String appId, long version) {
        return new SetTransaction(appId, version, System.currentTimeMillis());
    }
}
