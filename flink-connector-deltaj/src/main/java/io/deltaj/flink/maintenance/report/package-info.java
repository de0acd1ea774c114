/** How large a table is, and when it was last looked after. */
@NullMarked
package io.deltaj.flink.maintenance.report;

import org.jspecify.annotations.NullMarked;
