package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import java.util.ArrayList;
import java.util.List;

/**
 * A column or nested field as statistics and data files name it.
 *
 * @param path physical names
 */
@Internal
public record StatsColumn(List<String> path, StructField field) {

    /** Follows logical names that are known to exist. */
    static StatsColumn resolve(List<String> names, StructType schema, ColumnMapping mapping) {
        List<String> path = new ArrayList<>();
        for (int depth = 1; depth <= names.size(); depth++) {
            path.add(mapping.physicalName(schema.find(names.subList(0, depth)).orElseThrow()));
        }
        return new StatsColumn(List.copyOf(path), schema.find(names).orElseThrow());
    }

    /** Tells whether the log holds a minimum and a maximum beside the null count. */
    public boolean hasBounds() {
        return TypeRules.isAtomic(field.type())
                && field.type() != PrimitiveType.BOOLEAN
                && field.type() != PrimitiveType.BINARY;
    }
}
