/** How far a reader has come in a table, and the store of named consumers. */
@NullMarked
package io.deltaj.flink.offset;

import org.jspecify.annotations.NullMarked;
