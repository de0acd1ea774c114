/**
 * Delta's types, their JSON and Parquet forms, column mapping, and the rules for changing a schema.
 */
@NullMarked
package io.deltaj.log.schema;

import org.jspecify.annotations.NullMarked;
