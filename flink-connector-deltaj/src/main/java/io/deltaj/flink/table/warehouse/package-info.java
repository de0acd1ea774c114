/** Names to folders: where a catalog's databases and tables are, without reading any log. */
@NullMarked
package io.deltaj.flink.table.warehouse;

import org.jspecify.annotations.NullMarked;
