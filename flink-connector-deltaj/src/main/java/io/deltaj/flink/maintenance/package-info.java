/**
 * Measures, optimizes, vacuums and restores a table. {@link
 * io.deltaj.flink.maintenance.DeltaMaintenance} is the entry point, for the SQL procedures too.
 */
@NullMarked
package io.deltaj.flink.maintenance;

import org.jspecify.annotations.NullMarked;
