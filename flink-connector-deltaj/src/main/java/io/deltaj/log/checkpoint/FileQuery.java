package io.deltaj.log.checkpoint;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.function.Predicate;

/**
 * Selects which file actions and fields a scan returns, so that the rest is not decoded.
 *
 * @param stats if false, a file may come without its statistics
 * @param partitions if given, files whose partition values it rejects may be left out
 */
@Internal
public record FileQuery(
        boolean adds,
        boolean removes,
        boolean stats,
        @Nullable Predicate<Map<String, String>> partitions) {
    public static final FileQuery LIVE = new FileQuery(true, false, true, null);
    public static final FileQuery LIVE_WITHOUT_STATS = new FileQuery(true, false, false, null);
    public static final FileQuery TOMBSTONES = new FileQuery(false, true, false, null);
    public static final FileQuery EVERYTHING = new FileQuery(true, true, true, null);

    public static FileQuery liveIn(Predicate<Map<String, String>> partitions) {
        return new FileQuery(true, false, true, partitions);
    }
}
