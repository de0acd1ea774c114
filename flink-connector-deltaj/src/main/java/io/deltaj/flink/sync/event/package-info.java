/** What a job tells the sink of many tables: rows and changes of the tables that it mirrors. */
@NullMarked
package io.deltaj.flink.sync.event;

import org.jspecify.annotations.NullMarked;
