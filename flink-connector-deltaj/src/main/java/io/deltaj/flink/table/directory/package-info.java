/** Finds tables by name. */
@NullMarked
package io.deltaj.flink.table.directory;

import org.jspecify.annotations.NullMarked;
