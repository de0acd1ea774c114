/** The one JSON set-up: limits, plain values, and files of one value a line. */
@NullMarked
package io.deltaj.log.json;

import org.jspecify.annotations.NullMarked;
