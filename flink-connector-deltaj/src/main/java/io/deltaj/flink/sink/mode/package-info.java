/**
 * What a sink was asked to do. A {@link io.deltaj.flink.sink.mode.WriteMode} decides whether rows
 * are appended, upserted or deleted, or overwrite the table. The topology and the exactly-once
 * protocol are the same for all modes.
 */
@NullMarked
package io.deltaj.flink.sink.mode;

import org.jspecify.annotations.NullMarked;
