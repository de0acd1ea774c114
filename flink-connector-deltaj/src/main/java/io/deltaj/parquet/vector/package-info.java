/** Columns of values in primitive arrays: what the Parquet reader fills and the writer drains. */
@NullMarked
package io.deltaj.parquet.vector;

import org.jspecify.annotations.NullMarked;
