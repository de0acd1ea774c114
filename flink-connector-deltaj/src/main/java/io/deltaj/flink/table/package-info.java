/** The factories that Flink SQL finds under the name {@code deltaj}. */
@NullMarked
package io.deltaj.flink.table;

import org.jspecify.annotations.NullMarked;
