/** Flink's types and rows to and from a table's files: what source, sink and maintenance share. */
@NullMarked
package io.deltaj.flink.data;

import org.jspecify.annotations.NullMarked;
