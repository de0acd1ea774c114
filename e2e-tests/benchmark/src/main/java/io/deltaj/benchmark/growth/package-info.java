/**
 * Programs that each measure a cost at one size and at ten times that size, in a JVM of their own.
 */
@NullMarked
package io.deltaj.benchmark.growth;

import org.jspecify.annotations.NullMarked;
