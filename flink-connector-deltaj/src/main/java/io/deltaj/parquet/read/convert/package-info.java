/** Turns stored values into those of the requested type: units, calendars and widening. */
@NullMarked
package io.deltaj.parquet.read.convert;

import org.jspecify.annotations.NullMarked;
