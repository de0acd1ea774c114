/** Writes batches to a Parquet file, one column and one page at a time. */
@NullMarked
package io.deltaj.parquet.write;

import org.jspecify.annotations.NullMarked;
