/** Lets one subtask write any number of tables within one memory budget. */
@NullMarked
package io.deltaj.flink.sync.writer;

import org.jspecify.annotations.NullMarked;
