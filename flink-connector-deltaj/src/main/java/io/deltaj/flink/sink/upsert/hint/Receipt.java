package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.log.Operation;
import io.deltaj.log.action.CommitInfo;

import org.jspecify.annotations.Nullable;

import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The tag by which an upsert commit names its flushes. It is how a writer learns of its commits. It
 * also tells that the commit brings no deleted row back.
 *
 * @param asHinted whether the commit deleted no rows but those that the writers had found
 */
@Internal
public record Receipt(List<Long> flushIds, boolean asHinted) {
    private static final String TAG = "deltaj.flushes.v1";
    private static final String AS_HINTED = "hinted";
    private static final String RESOLVED = "resolved";
    private static final Pattern FLUSH_ID = Pattern.compile("[0-9a-f]{16}");

    public Operation addTo(Operation operation) {
        StringJoiner words = new StringJoiner(" ").add(asHinted ? AS_HINTED : RESOLVED);
        flushIds.forEach(id -> words.add(HexFormat.of().toHexDigits(id)));
        return operation.withTag(TAG, words.toString());
    }

    public static @Nullable Receipt in(CommitInfo info) {
        String value = info.tags().get(TAG);
        return value == null
                ? null
                : new Receipt(
                        FLUSH_ID.matcher(value)
                                .results()
                                .map(id -> HexFormat.fromHexDigitsToLong(id.group()))
                                .toList(),
                        value.startsWith(AS_HINTED));
    }
}
