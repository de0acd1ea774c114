/** What the scans of a DELETE or UPDATE statement tell its sink. */
@NullMarked
package io.deltaj.flink.table.rowlevel;

import org.jspecify.annotations.NullMarked;
