package io.deltaj.log.stats;

import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;

import org.jspecify.annotations.Nullable;

import java.util.regex.Pattern;

/**
 * Parses a minimum or maximum from the log's statistics. A cast alone is too lenient: it would take
 * the day count 19548 for a year, and the date of a timestamp for its midnight.
 */
final class BoundText {
    private static final String DAY = "[+-]?\\d{4,7}-\\d\\d-\\d\\d";
    private static final String TIME = DAY + "[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?";
    private static final Pattern DATE = Pattern.compile(DAY);
    private static final Pattern INSTANT = Pattern.compile(TIME + "(Z|[+-][\\d:]+)?");
    private static final Pattern LOCAL_TIME = Pattern.compile(TIME + "(Z|\\+00:00)?");

    private BoundText() {}

    /** Returns null unless the text is certainly a value of the column's type. */
    static @Nullable Object parse(@Nullable String text, StatsColumn column) {
        if (text == null || !column.hasBounds() || !hasForm(text, column)) {
            return null;
        }
        DataType type = column.field().type();
        try {
            Object value = Values.cast(text, type);
            return TypeRules.isFloating(type) && Values.isNaN(value) ? null : value;
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }

    private static boolean hasForm(String text, StatsColumn column) {
        DataType type = column.field().type();
        if (type == PrimitiveType.DATE) {
            return DATE.matcher(text).matches();
        } else if (type == PrimitiveType.TIMESTAMP_NTZ) {
            boolean wasDate = column.field().metadata().containsKey(FieldKeys.TYPE_CHANGES);
            return LOCAL_TIME.matcher(text).matches() || (wasDate && DATE.matcher(text).matches());
        }
        return type != PrimitiveType.TIMESTAMP || INSTANT.matcher(text).matches();
    }
}
