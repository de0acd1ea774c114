package io.deltaj.flink.sync.debezium;

import com.fasterxml.jackson.core.io.NumberInput;

import java.math.BigDecimal;

/** A JSON number that is not a {@code long}. It stays text until its type is known. */
record JsonNumber(String text) {
    /** PostgreSQL's longest number has 147,455 digits. */
    static final int MAX_DIGITS = 150_000;

    BigDecimal exact() {
        try {
            return bounded(NumberInput.parseBigDecimal(text, true));
        } catch (NumberFormatException exponentOverflow) {
            throw tooLong();
        }
    }

    /** Refuses a number such as 1e999999999, whose digits would fill the heap. */
    static BigDecimal bounded(BigDecimal number) {
        if (Math.abs((long) number.scale()) > MAX_DIGITS) {
            throw tooLong();
        }
        return number;
    }

    static BadEvent tooLong() {
        return BadEvent.unstorable("a number of more than " + MAX_DIGITS + " digits");
    }
}
