/**
 * The sink of many tables as a sink of Flink CDC's pipelines. Nothing outside this package may
 * refer to it or to Flink CDC, whose classes only a pipeline has.
 */
@NullMarked
package io.deltaj.flink.sync.cdc;

import org.jspecify.annotations.NullMarked;
