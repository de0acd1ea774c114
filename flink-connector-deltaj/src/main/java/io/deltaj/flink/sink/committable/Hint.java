package io.deltaj.flink.sink.committable;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * What an upsert writer found out about the rows that its flush replaces. It saves the committer a
 * search, and the flush means the same without it. Only the upsert mode reads its content.
 *
 * @param flushId a random number, by which the commit names the flush
 * @param changeFiles the URIs of the change files that the content names
 * @param inline the content, as the whole array of this buffer
 * @param file the URI of a side file that has the content instead
 */
@Internal
public record Hint(
        long flushId, List<String> changeFiles, ByteBuffer inline, @Nullable String file) {
    public Hint {
        changeFiles = List.copyOf(changeFiles);
    }
}
