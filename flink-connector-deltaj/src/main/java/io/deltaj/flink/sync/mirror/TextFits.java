package io.deltaj.flink.sync.mirror;

import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the texts by which JSON stands for values of other types, where they leave no doubt. */
final class TextFits {
    private static final Pattern NUMBER = Pattern.compile("-?\\d{1,100}(\\.\\d{1,100})?");

    /** Debezium's default form of a decimal is base64, of which digits are a part. */
    private static final Pattern MAY_BE_BASE64 = Pattern.compile("(\\d{4})+");

    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    private TextFits() {}

    private interface Parser {
        Object parse(String text) throws Misfit;
    }

    static ValueFit to(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case DATE ->
                    parsing(text -> Math.toIntExact(LocalDate.parse(local(text)).toEpochDay()));
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    parsing(
                            text ->
                                    micros(
                                            TimestampData.fromLocalDateTime(
                                                    LocalDateTime.parse(local(text)))));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    parsing(
                            text ->
                                    micros(
                                            TimestampData.fromInstant(
                                                    OffsetDateTime.parse(text).toInstant())));
            case BINARY, VARBINARY -> parsing(Base64.getDecoder()::decode);
            case DECIMAL -> parsing(text -> ScalarFits.toNumber(decimal(text), type));
            case FLOAT -> parsing(text -> Float.valueOf(notFinite(text)));
            case DOUBLE -> parsing(text -> Double.valueOf(notFinite(text)));
            default -> ValueFit.NEVER;
        };
    }

    private static ValueFit parsing(Parser parser) {
        return value -> {
            try {
                return parser.parse(value.toString());
            } catch (DateTimeException | IllegalArgumentException | ArithmeticException other) {
                throw new Misfit();
            }
        };
    }

    /** Debezium ends even dates and local times with Z. */
    private static String local(String text) {
        return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
    }

    private static TimestampData micros(TimestampData time) throws Misfit {
        require(time.getNanoOfMillisecond() % 1000 == 0);
        return time;
    }

    private static BigDecimal decimal(String text) throws Misfit {
        require(NUMBER.matcher(text).matches() && !MAY_BE_BASE64.matcher(text).matches());
        return new BigDecimal(text);
    }

    private static String notFinite(String text) throws Misfit {
        require(NOT_FINITE.contains(text));
        return text;
    }

    private static void require(boolean fits) throws Misfit {
        if (!fits) {
            throw new Misfit();
        }
    }
}
