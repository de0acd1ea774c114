/** What the sink keeps in checkpoints and sends between its stages, and the bytes of it. */
@NullMarked
package io.deltaj.flink.sink.state;

import org.jspecify.annotations.NullMarked;
