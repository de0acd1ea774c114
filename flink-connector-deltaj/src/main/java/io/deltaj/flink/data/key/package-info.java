/** A table's primary key: how it is stored, bound to a schema, encoded and hashed. */
@NullMarked
package io.deltaj.flink.data.key;

import org.jspecify.annotations.NullMarked;
