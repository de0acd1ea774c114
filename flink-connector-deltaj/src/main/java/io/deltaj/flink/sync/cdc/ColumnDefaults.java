package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.data.type.ClockText;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Works out the value that ADD COLUMN gave the source's stored rows, for which it sends no events.
 * Only a literal tells that value. MySQL's arrive without quotes, and PostgreSQL's as SQL.
 */
final class ColumnDefaults {
    private static final Logger LOG = LoggerFactory.getLogger(ColumnDefaults.class);
    private static final Pattern QUOTED =
            Pattern.compile("'((?:[^']|'')*+)'(?:::[\\w \".]+(?:\\([\\d,]+\\))?[\\w ]*)?");

    /** A call, a cast, an escape that the source left in, or a function without parentheses. */
    private static final Pattern NOT_PLAIN =
            Pattern.compile(
                    "(?is).*(?:\\(.*\\)|::|['\\\\]).*|current_\\w+|local(?:time|timestamp)|(?:session_|system_)?user");

    /** What the MySQL source says for CURRENT_TIMESTAMP. */
    private static final String NOW = "1970-01-01 00:00:00";

    private ColumnDefaults() {}

    /** Returns the schema with the defaults of these columns. */
    static SourceSchema addTo(SourceTable table, SourceSchema schema, List<Column> added) {
        RowType type = schema.rowType();
        GenericRowData values = new GenericRowData(type.getFieldCount());
        boolean any = false;
        for (Column column : added) {
            String expression = column.getDefaultValueExpression();
            if (expression == null || expression.matches("(?i)null(::.*)?")) {
                continue;
            }
            int position = type.getFieldIndex(column.getName());
            Object value = valueOf(expression, column, type.getTypeAt(position));
            if (value == null) {
                LOG.warn(
                        "The stored rows of {} get null in the new column `{}`, whose default is not a literal that deltaj can read",
                        table,
                        column.getName());
            }
            values.setField(position, value);
            any |= value != null;
        }
        return any ? schema.withDefaults(values) : schema;
    }

    private static @Nullable Object valueOf(String expression, Column column, LogicalType stored) {
        Matcher quoted = QUOTED.matcher(expression);
        if (!quoted.matches() && NOT_PLAIN.matcher(expression).matches()) {
            return null;
        }
        String text = quoted.matches() ? quoted.group(1).replace("''", "'") : expression;
        try {
            return switch (column.getType().getTypeRoot()) {
                case CHAR, VARCHAR -> StringData.fromString(text);
                case BOOLEAN ->
                        switch (text.toLowerCase(Locale.ROOT)) {
                            case "true", "1" -> true;
                            case "false", "0" -> false;
                            default -> null;
                        };
                case TINYINT -> Byte.valueOf(text);
                case SMALLINT -> Short.valueOf(text);
                case INTEGER -> Integer.valueOf(text);
                case BIGINT -> Long.valueOf(text);
                case FLOAT -> Float.valueOf(text);
                case DOUBLE -> Double.valueOf(text);
                case DECIMAL ->
                        DecimalData.fromBigDecimal(
                                new BigDecimal(text),
                                ((DecimalType) stored).getPrecision(),
                                ((DecimalType) stored).getScale());
                case DATE -> Integer.valueOf(Math.toIntExact(LocalDate.parse(text).toEpochDay()));
                case TIME_WITHOUT_TIME_ZONE ->
                        StringData.fromString(
                                ClockText.of(
                                        LocalTime.parse(text).toNanoOfDay() / 1_000_000, 1000));
                case TIMESTAMP_WITHOUT_TIME_ZONE ->
                        expression.startsWith(NOW)
                                ? null
                                : TimestampData.fromLocalDateTime(
                                        LocalDateTime.parse(text.replace(' ', 'T')));
                // Without an offset, the value depends on the zone of the session that ran the DDL.
                case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_WITH_TIME_ZONE ->
                        TimestampData.fromInstant(
                                OffsetDateTime.parse(text.replace(' ', 'T')).toInstant());
                default -> null;
            };
        } catch (NumberFormatException | ArithmeticException | DateTimeException notALiteral) {
            return null;
        }
    }
}
