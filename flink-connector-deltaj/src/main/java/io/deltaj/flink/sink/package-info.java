/**
 * The sink as Flink sees it: the builder, and the stages {@code writers -> aggregator ->
 * committer}. Writers put files in their final place, the aggregator gives one checkpoint's files
 * an identity, and the committer makes them one commit.
 *
 * <p>Only this package knows Flink's operators, contexts, state and metrics. Each stage is a thin
 * shell around a class of a subpackage that does the work for one table.
 */
@NullMarked
package io.deltaj.flink.sink;

import org.jspecify.annotations.NullMarked;
