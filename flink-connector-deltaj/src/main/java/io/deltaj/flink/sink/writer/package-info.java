/** The sink's first stage, which turns rows into data files. */
@NullMarked
package io.deltaj.flink.sink.writer;

import org.jspecify.annotations.NullMarked;
