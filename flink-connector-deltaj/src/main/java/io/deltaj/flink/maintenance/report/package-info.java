/** Reports a table's size, and its last optimize and vacuum. */
@NullMarked
package io.deltaj.flink.maintenance.report;

import org.jspecify.annotations.NullMarked;
