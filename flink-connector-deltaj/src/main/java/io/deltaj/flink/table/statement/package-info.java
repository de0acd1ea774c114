/** What Flink's interfaces do not tell a connector about the running statement. */
@NullMarked
package io.deltaj.flink.table.statement;

import org.jspecify.annotations.NullMarked;
