/**
 * The {@code deltaj} catalog. It has no store of its own: folders are its databases and tables, and
 * each table's log is all that it knows of that table.
 */
@NullMarked
package io.deltaj.flink.table.catalog;

import org.jspecify.annotations.NullMarked;
