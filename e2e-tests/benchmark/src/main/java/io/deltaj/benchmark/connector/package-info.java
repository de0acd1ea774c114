/** A source of generated rows and a sink that sums rows up, both too cheap to hide a difference. */
@NullMarked
package io.deltaj.benchmark.connector;

import org.jspecify.annotations.NullMarked;
