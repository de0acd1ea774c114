/**
 * The procedures of the database {@code sys}. Flink drops a misspelt optional argument silently, so
 * each result repeats the arguments in effect.
 */
@NullMarked
package io.deltaj.flink.table.procedure;

import org.jspecify.annotations.NullMarked;
