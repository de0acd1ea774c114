/** The connector {@code deltaj-sync}, which mirrors many tables from one stream in SQL. */
@NullMarked
package io.deltaj.flink.table.sync;

import org.jspecify.annotations.NullMarked;
