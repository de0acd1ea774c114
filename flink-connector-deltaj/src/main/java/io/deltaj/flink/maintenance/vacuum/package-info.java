/**
 * VACUUM. {@code Retention} decides from the log which files are needed, {@code InventoryScan}
 * finds the files, and {@code DeletePhase} removes them between two commits.
 */
@NullMarked
package io.deltaj.flink.maintenance.vacuum;

import org.jspecify.annotations.NullMarked;
