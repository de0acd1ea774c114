package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.log.action.AddFile;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a file's range for whichever key it is tagged, which only serves to group files. */
final class Ranges {
    private static final Pattern RANGE = Pattern.compile("([0-9a-f]{1,8})-([0-9a-f]{1,8}) ");

    private Ranges() {}

    static HashRange anyRangeOf(AddFile file) {
        Matcher value = RANGE.matcher(file.tags().getOrDefault("deltaj.keyRange.v1", ""));
        if (!value.lookingAt()) {
            return HashRange.ALL;
        }
        long first = Long.parseLong(value.group(1), 16);
        long last = Long.parseLong(value.group(2), 16);
        return first <= last ? new HashRange(first, last) : HashRange.ALL;
    }
}
