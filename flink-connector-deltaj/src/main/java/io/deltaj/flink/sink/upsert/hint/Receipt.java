package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.log.Operation;
import io.deltaj.log.action.CommitInfo;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The tag by which an upsert commit names its flushes. It is how a writer learns of its commits. It
 * also tells that the commit brings no deleted row back.
 */
@Internal
public record Receipt(List<Long> flushIds, Outcome outcome) {
    private static final String TAG = "deltaj.flushes.v1";
    private static final Pattern FLUSH_ID = Pattern.compile("[0-9a-f]{16}");

    /** How the rows that the commit deleted compare with those that the writers had found. */
    public enum Outcome {
        /** They are the same. */
        HINTED,
        /** The commit may have deleted more. */
        RESOLVED,
        /** A merge rule was applied again, and has kept a row that a writer took for replaced. */
        REDONE;

        private String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Operation addTo(Operation operation) {
        StringJoiner words = new StringJoiner(" ").add(outcome.word());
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
                        Arrays.stream(Outcome.values())
                                .filter(outcome -> value.startsWith(outcome.word()))
                                .findFirst()
                                .orElse(Outcome.REDONE));
    }
}
