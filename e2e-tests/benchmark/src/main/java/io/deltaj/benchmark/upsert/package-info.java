/** Programs that measure what upserts cost, through SQL alone. */
@NullMarked
package io.deltaj.benchmark.upsert;

import org.jspecify.annotations.NullMarked;
