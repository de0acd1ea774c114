/** The few types that every layer shares: stability markers, iteration and error helpers. */
@NullMarked
package io.deltaj.common;

import org.jspecify.annotations.NullMarked;
