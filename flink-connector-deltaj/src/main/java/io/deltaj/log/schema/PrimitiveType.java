package io.deltaj.log.schema;

import io.deltaj.common.Supported;

import java.util.Locale;

/** The types without parameters. Values are the boxed Java type of that name, unless noted. */
@Supported
public enum PrimitiveType implements DataType {
    BOOLEAN,
    BYTE,
    SHORT,
    INTEGER,
    LONG,
    FLOAT,
    DOUBLE,
    STRING,
    /** A {@code byte[]}. */
    BINARY,
    /** A {@code LocalDate}. */
    DATE,
    /** An {@code Instant} of microsecond precision. */
    TIMESTAMP,
    /** A {@code LocalDateTime} of microsecond precision. */
    TIMESTAMP_NTZ,
    /** Semi-structured data. It cannot be a literal, a partition value or a statistics bound. */
    VARIANT,
    /** Always null, and absent from data files. */
    VOID;

    /** Returns the name that a schema's JSON uses. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
