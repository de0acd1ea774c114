/**
 * What rows mean to the table: appended, overwriting, upserted or deleted. A {@link
 * io.deltaj.flink.sink.mode.WriteMode} decides that; topology and exactly-once are the same for
 * all.
 */
@NullMarked
package io.deltaj.flink.sink.mode;

import org.jspecify.annotations.NullMarked;
