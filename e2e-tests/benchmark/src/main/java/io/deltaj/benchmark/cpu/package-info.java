/** The CPU time of a sink, thread by thread. */
@NullMarked
package io.deltaj.benchmark.cpu;

import org.jspecify.annotations.NullMarked;
