/**
 * Matches requested fields to stored ones, and builds nested vectors from their columns' levels.
 */
@NullMarked
package io.deltaj.parquet.read.field;

import org.jspecify.annotations.NullMarked;
