/**
 * The table that a sink writes to: creating it, fitting the input's schema to it, and keeping files
 * that were written for one version of its metadata right for a later one.
 */
@NullMarked
package io.deltaj.flink.sink.plan;

import org.jspecify.annotations.NullMarked;
