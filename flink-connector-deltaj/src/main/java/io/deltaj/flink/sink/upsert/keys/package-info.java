/** Reads and hashes the keys of data files, and holds many of them off the heap. */
@NullMarked
package io.deltaj.flink.sink.upsert.keys;

import org.jspecify.annotations.NullMarked;
