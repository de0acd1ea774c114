/**
 * Assigns splits, and makes the decisions that involve all readers: the order of changes, when
 * watermarks advance, the consumer's offset, and when to stop.
 */
@NullMarked
package io.deltaj.flink.source.enumerator;

import org.jspecify.annotations.NullMarked;
