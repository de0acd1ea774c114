package io.deltaj.flink.table.directory;

import org.jspecify.annotations.Nullable;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The {@code table_name} argument of a procedure.
 *
 * @param database null for every database
 * @param table null for every table
 */
record TablePattern(@Nullable String database, @Nullable String table) {
    private static final String PART = "(`(?:[^`]++|``)++`|[^`.]++)";
    private static final Pattern PATTERN = Pattern.compile("(?:" + PART + "\\.)?" + PART);
    private static final Pattern PLAIN = Pattern.compile("\\w+");

    static TablePattern parse(String text, String defaultDatabase) {
        Matcher parts = PATTERN.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'%s' does not name a table. Write db.table, delta.`path`, db.* or *.*."
                            .formatted(text));
        }
        return new TablePattern(
                parts.group(1) == null ? defaultDatabase : unquote(parts.group(1)),
                unquote(parts.group(2)));
    }

    static String quote(String name) {
        return PLAIN.matcher(name).matches() ? name : '`' + name.replace("`", "``") + '`';
    }

    private static @Nullable String unquote(String part) {
        if (part.startsWith("`")) {
            return part.substring(1, part.length() - 1).replace("``", "`");
        }
        return part.equals("*") ? null : part;
    }
}
