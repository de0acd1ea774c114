/** The one JSON set-up: limits, plain values and typed access to them. */
@NullMarked
package io.deltaj.log.json;

import org.jspecify.annotations.NullMarked;
