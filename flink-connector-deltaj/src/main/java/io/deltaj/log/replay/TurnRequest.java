package io.deltaj.log.replay;

import io.deltaj.common.Internal;
import io.deltaj.log.action.CommitInfo;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A writer's request that others commit nothing for a while. One commit's tag opens it, and a later
 * commit's tag ends or replaces it.
 *
 * @param askedAt epoch milliseconds, by the asker's clock
 */
@Internal
public record TurnRequest(String id, Duration length, long askedAt) {
    public static final String TAG = "deltaj.turn";

    /** The format's version, the request's id, and its milliseconds, which are 0 to end it. */
    private static final Pattern FORMAT = Pattern.compile("1:([^:]+):(\\d{1,9})");

    /** Returns the value of the tag that asks for a turn. */
    public static String opening(String id, Duration length) {
        return "1:" + id + ':' + length.toMillis();
    }

    /** Returns the value of the tag that ends this request. */
    public String ending() {
        return opening(id, Duration.ZERO);
    }

    /** Returns the request that is open after a commit. A tag of another format is ignored. */
    static @Nullable TurnRequest after(@Nullable TurnRequest open, CommitInfo commit) {
        Matcher tag = FORMAT.matcher(commit.tags().getOrDefault(TAG, ""));
        Long time = commit.timestamp();
        if (!tag.matches() || time == null) {
            return open;
        }
        Duration length = Duration.ofMillis(Long.parseLong(tag.group(2)));
        if (!length.isZero()) {
            return new TurnRequest(tag.group(1), length, time);
        }
        return open != null && open.id.equals(tag.group(1)) ? null : open;
    }
}
