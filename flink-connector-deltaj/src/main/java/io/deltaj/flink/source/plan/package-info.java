/**
 * Turns the log into file slices, page by page and in a fixed order. The enumerator reads the log
 * only through this package, and never on the coordinator's thread.
 */
@NullMarked
package io.deltaj.flink.source.plan;

import org.jspecify.annotations.NullMarked;
