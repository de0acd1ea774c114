/**
 * Looking after a table: measuring, optimizing, vacuuming and restoring it. {@link
 * io.deltaj.flink.maintenance.DeltaMaintenance} is the way in; the SQL procedures call the same.
 */
@NullMarked
package io.deltaj.flink.maintenance;

import org.jspecify.annotations.NullMarked;
