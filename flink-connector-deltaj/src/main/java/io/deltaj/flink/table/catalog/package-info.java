/**
 * The {@code deltaj} catalog. It takes the names of databases and tables from a {@code
 * TableDirectory}, and everything else about a table from the table's log.
 */
@NullMarked
package io.deltaj.flink.table.catalog;

import org.jspecify.annotations.NullMarked;
