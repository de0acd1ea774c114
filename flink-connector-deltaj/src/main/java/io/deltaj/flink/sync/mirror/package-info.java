/** Turns one table's events into steps. It knows nothing of Flink's operators. */
@NullMarked
package io.deltaj.flink.sync.mirror;

import org.jspecify.annotations.NullMarked;
