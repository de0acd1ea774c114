package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.schema.DataType;
import io.deltaj.storage.Location;

/**
 * A column or nested field that is written, and the values that it accepts.
 *
 * @param path names joined by dots, with {@code element}, {@code key} and {@code value}
 * @param partition whether it is a partition column, where an empty string or binary means null
 * @param maxLength of a CHAR or VARCHAR, in characters
 */
record TargetColumn(
        Location table,
        String path,
        DataType type,
        boolean nullable,
        boolean partition,
        int maxLength) {

    /** Starts an error about this column. The predicate follows the column's name. */
    TableError<DeltaException> error(String predicate) {
        return TableError.cannot("write to", table, "column `%s` %s", path, predicate);
    }

    /** Like {@link #error}, for one row's value. */
    TableError<BadRowException> badRow(Reason reason, String predicate) {
        return error(predicate).as(BadRowException.of(table, reason, path));
    }
}
