/** Positions in a table's stream of files, their JSON form, and the consumers that publish them. */
@NullMarked
package io.deltaj.flink.source.offset;

import org.jspecify.annotations.NullMarked;
