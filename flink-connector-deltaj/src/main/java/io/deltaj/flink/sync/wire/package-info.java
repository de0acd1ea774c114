/**
 * How events cross the shuffle to their writers. Nothing here is stored, because that shuffle keeps
 * no records in a checkpoint.
 */
@NullMarked
package io.deltaj.flink.sync.wire;

import org.jspecify.annotations.NullMarked;
