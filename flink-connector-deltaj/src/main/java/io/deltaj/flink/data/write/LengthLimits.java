package io.deltaj.flink.data.write;

import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.StructType;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The lengths of a table's CHAR and VARCHAR columns. Spark stores them as strings, keeps the
 * declared type as text such as {@code array<struct<code:char(3)>>}, and checks it on each write.
 */
final class LengthLimits {
    private static final Pattern TOKEN =
            Pattern.compile(
                    "(?:`(?<quoted>(?:[^`]|``)*+)`|(?<name>[^\\s<>,:`()][^<>,:`()]*+)):"
                            + "|(?<open>array|map|struct)<"
                            + "|char\\((?<length>\\d{1,9})\\)"
                            + "|\\([^)]*\\)|[,>]",
                    Pattern.CASE_INSENSITIVE);

    private final Map<String, Integer> byPath = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    LengthLimits(StructType schema) {
        FieldWalker.forEach(
                schema,
                (path, field) -> {
                    if (field.metadata().get(FieldKeys.CHAR_TYPE) instanceof String declared) {
                        parse(String.join(".", path), declared);
                    }
                });
    }

    /** Returns the maximum number of characters for a {@link TargetColumn#path}. */
    int of(String path) {
        return byPath.getOrDefault(path, Integer.MAX_VALUE);
    }

    private void parse(String column, String declared) {
        Deque<Level> open = new ArrayDeque<>();
        String path = column;
        for (Matcher token = TOKEN.matcher(declared); token.find(); ) {
            Level parent = open.peek();
            if (token.group("open") != null) {
                String kind = token.group("open").toLowerCase(Locale.ROOT);
                open.push(new Level(path, kind.equals("map")));
                path += kind.equals("map") ? ".key" : ".element";
            } else if (token.group("length") != null) {
                byPath.put(path, Integer.valueOf(token.group("length")));
            } else if (token.group().equals(">")) {
                open.poll();
            } else if (parent != null && token.group("quoted") != null) {
                path = parent.path() + '.' + token.group("quoted").replace("``", "`");
            } else if (parent != null && token.group("name") != null) {
                path = parent.path() + '.' + token.group("name");
            } else if (parent != null && parent.map() && token.group().equals(",")) {
                path = parent.path() + ".value";
            }
        }
    }

    private record Level(String path, boolean map) {}
}
