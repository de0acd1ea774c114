/** Read-only tables that describe a table, such as {@code t$history}, or the whole catalog. */
@NullMarked
package io.deltaj.flink.table.system;

import org.jspecify.annotations.NullMarked;
