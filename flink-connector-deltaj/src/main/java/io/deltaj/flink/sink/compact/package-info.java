/** Compaction beside a running sink: what is worth rewriting, and the thread that does it. */
@NullMarked
package io.deltaj.flink.sink.compact;

import org.jspecify.annotations.NullMarked;
