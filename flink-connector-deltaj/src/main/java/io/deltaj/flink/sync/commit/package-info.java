/** Gives each table's steps their identity, and commits them exactly once and in order. */
@NullMarked
package io.deltaj.flink.sync.commit;

import org.jspecify.annotations.NullMarked;
