/** Byte-level tools that reading and writing share. */
@NullMarked
package io.deltaj.parquet.bytes;

import org.jspecify.annotations.NullMarked;
