/** RESTORE: returns a table to an earlier version with one new commit. */
@NullMarked
package io.deltaj.flink.maintenance.restore;

import org.jspecify.annotations.NullMarked;
