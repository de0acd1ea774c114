/** Statements whose rows take the place of a table's or of some partitions', in one commit. */
@NullMarked
package io.deltaj.flink.sink.overwrite;

import org.jspecify.annotations.NullMarked;
