/** Writes one table's rows to data files, and keeps those files in line with a changing table. */
@NullMarked
package io.deltaj.flink.sink.writer;

import org.jspecify.annotations.NullMarked;
