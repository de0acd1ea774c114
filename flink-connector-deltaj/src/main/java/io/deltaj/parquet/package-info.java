/** Fields, codecs and byte formats that the Parquet reader and writer share. */
@NullMarked
package io.deltaj.parquet;

import org.jspecify.annotations.NullMarked;
