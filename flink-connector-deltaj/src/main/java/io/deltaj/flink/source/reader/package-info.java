/** Reads splits on a fetch thread, and emits their rows on the task's thread. */
@NullMarked
package io.deltaj.flink.source.reader;

import org.jspecify.annotations.NullMarked;
