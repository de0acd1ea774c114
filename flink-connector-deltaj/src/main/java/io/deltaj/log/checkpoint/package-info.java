/** Checkpoints in all their forms: finding complete ones, reading them, and writing them. */
@NullMarked
package io.deltaj.log.checkpoint;

import org.jspecify.annotations.NullMarked;
