/** Measurements of the sink of many tables. */
@NullMarked
package io.deltaj.benchmark.many;

import org.jspecify.annotations.NullMarked;
