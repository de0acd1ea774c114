/**
 * The adapter for what Flink's interfaces do not tell a catalog or a connector about the running
 * statement. All stack inspection and all per-thread state of the connector are here, so this is
 * the package to check against a new Flink release. It knows no particular kind of catalog.
 */
@NullMarked
package io.deltaj.flink.table.statement;

import org.jspecify.annotations.NullMarked;
