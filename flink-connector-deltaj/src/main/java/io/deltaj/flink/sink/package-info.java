/**
 * The sink: {@code writers -> aggregator -> committer}. Writers put files in their final place, the
 * aggregator gives one checkpoint's files an identity, and the committer makes them one commit.
 */
@NullMarked
package io.deltaj.flink.sink;

import org.jspecify.annotations.NullMarked;
