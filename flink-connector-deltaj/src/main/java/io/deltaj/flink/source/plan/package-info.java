/**
 * Turns the log into file slices, page by page and in one fixed order. All of the enumerator's I/O
 * is here, and none of it runs on the coordinator's thread.
 */
@NullMarked
package io.deltaj.flink.source.plan;

import org.jspecify.annotations.NullMarked;
