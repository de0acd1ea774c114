/** Spark with Delta, run as a process of its own so that its class path never meets Flink's. */
@NullMarked
package io.deltaj.e2e.spark;

import org.jspecify.annotations.NullMarked;
