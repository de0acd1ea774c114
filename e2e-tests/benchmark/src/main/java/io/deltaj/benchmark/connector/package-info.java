/** A source of generated rows and a sink that sums rows up, the same for every system. */
@NullMarked
package io.deltaj.benchmark.connector;

import org.jspecify.annotations.NullMarked;
