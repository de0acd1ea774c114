/** Primary keys as bytes and as hashes, and the off-heap tables that hold millions of them. */
@NullMarked
package io.deltaj.flink.sink.upsert.key;

import org.jspecify.annotations.NullMarked;
