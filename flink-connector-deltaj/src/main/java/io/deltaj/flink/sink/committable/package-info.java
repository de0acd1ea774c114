/** What the sink's stages hand to each other and keep in checkpoints. */
@NullMarked
package io.deltaj.flink.sink.committable;

import org.jspecify.annotations.NullMarked;
