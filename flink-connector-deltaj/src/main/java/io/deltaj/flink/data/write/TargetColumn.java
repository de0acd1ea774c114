package io.deltaj.flink.data.write;

import io.deltaj.common.DeltaException;
import io.deltaj.log.schema.DataType;
import io.deltaj.storage.Location;

/**
 * A column, or a place inside one, and what it accepts.
 *
 * @param path names joined by dots, with {@code element}, {@code key} and {@code value}
 * @param partition whether an empty string or binary is stored as null
 * @param maxLength of a CHAR or VARCHAR, in characters
 */
record TargetColumn(
        Location table,
        String path,
        DataType type,
        boolean nullable,
        boolean partition,
        int maxLength) {

    DeltaException refuse(String causeAndRemedy) {
        return new DeltaException(
                "Cannot write to table %s: column `%s` %s".formatted(table, path, causeAndRemedy));
    }
}
