/** The tree of fields that says what to write to a Parquet file, or what to read from one. */
@NullMarked
package io.deltaj.parquet.schema;

import org.jspecify.annotations.NullMarked;
