/** Joins Delta's types and single values to the fields and vectors of the Parquet layer. */
@NullMarked
package io.deltaj.log.columnar;

import org.jspecify.annotations.NullMarked;
