/** Converts between Flink's rows and a table's files, for the source, the sink and maintenance. */
@NullMarked
package io.deltaj.flink.data;

import org.jspecify.annotations.NullMarked;
