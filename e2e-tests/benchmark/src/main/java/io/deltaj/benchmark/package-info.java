/** Runs the same SQL on deltaj and its peers, each in a JVM of its own, and compares them. */
@NullMarked
package io.deltaj.benchmark;

import org.jspecify.annotations.NullMarked;
