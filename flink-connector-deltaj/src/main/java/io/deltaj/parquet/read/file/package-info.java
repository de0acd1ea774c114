/** The structure of a stored file: its metadata, its schema and the bytes of its column chunks. */
@NullMarked
package io.deltaj.parquet.read.file;

import org.jspecify.annotations.NullMarked;
