/**
 * A table as Flink SQL declares it, and how its log stores that declaration. What Delta has no
 * place for (primary key, watermark, computed columns, options) is kept in {@code deltaj.*}
 * properties.
 */
@NullMarked
package io.deltaj.flink.table.schema;

import org.jspecify.annotations.NullMarked;
