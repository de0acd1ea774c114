/**
 * Hands out splits, and decides what needs all readers in view: the order of changes, when
 * watermarks may pass, the global offset, and when to stop.
 */
@NullMarked
package io.deltaj.flink.source.enumerator;

import org.jspecify.annotations.NullMarked;
