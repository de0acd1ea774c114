/**
 * Deleting what a table no longer needs. {@code Retention} judges each file from the log, {@code
 * FolderScan} finds the files, and {@code Deletion} removes them between two commits.
 */
@NullMarked
package io.deltaj.flink.maintenance.vacuum;

import org.jspecify.annotations.NullMarked;
