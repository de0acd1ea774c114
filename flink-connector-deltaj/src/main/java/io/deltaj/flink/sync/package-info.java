/**
 * The sink of many tables as Flink sees it: the builder, and the stages {@code events -> writers ->
 * aggregator -> committers}. Each table has one writer and one committer, which keeps its rows and
 * its changes of definition in one order.
 */
@NullMarked
package io.deltaj.flink.sync;

import org.jspecify.annotations.NullMarked;
