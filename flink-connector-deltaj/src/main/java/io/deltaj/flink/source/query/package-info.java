/**
 * From the builder's options to a query: checked, and tied to versions and a schema of the table.
 */
@NullMarked
package io.deltaj.flink.source.query;

import org.jspecify.annotations.NullMarked;
