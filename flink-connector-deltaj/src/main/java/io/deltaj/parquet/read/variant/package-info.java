/** Puts shredded variants back together, in Parquet's variant binary encoding. */
@NullMarked
package io.deltaj.parquet.read.variant;

import org.jspecify.annotations.NullMarked;
