package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;

import java.util.List;

/**
 * A column or nested field as statistics and data files name it.
 *
 * @param path physical names
 */
@Internal
public record StatsColumn(List<String> path, StructField field) {

    /** Returns whether the log holds a minimum and a maximum beside the null count. */
    public boolean hasBounds() {
        return TypeRules.isAtomic(field.type())
                && field.type() != PrimitiveType.BOOLEAN
                && field.type() != PrimitiveType.BINARY;
    }
}
