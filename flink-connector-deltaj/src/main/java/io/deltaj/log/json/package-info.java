/** JSON parsing and printing with shared limits, and typed access to parsed values. */
@NullMarked
package io.deltaj.log.json;

import org.jspecify.annotations.NullMarked;
