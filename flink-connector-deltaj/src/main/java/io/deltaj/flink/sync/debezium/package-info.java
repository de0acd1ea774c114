/** Turns Debezium's change events, as Kafka Connect's JsonConverter writes them, into events. */
@NullMarked
package io.deltaj.flink.sync.debezium;

import org.jspecify.annotations.NullMarked;
