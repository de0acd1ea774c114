/**
 * File statistics and data skipping. The bounds that deltaj writes always hold. The bounds that it
 * reads are widened first, to allow for other writers' truncation and rounding.
 */
@NullMarked
package io.deltaj.log.stats;

import org.jspecify.annotations.NullMarked;
