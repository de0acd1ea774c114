/** The upsert writer, and its shard of the key index. */
@NullMarked
package io.deltaj.flink.sink.upsert.writer;

import org.jspecify.annotations.NullMarked;
