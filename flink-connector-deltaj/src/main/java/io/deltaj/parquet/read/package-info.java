/** Reads the requested fields of a Parquet file into batches, whoever wrote the file. */
@NullMarked
package io.deltaj.parquet.read;

import org.jspecify.annotations.NullMarked;
