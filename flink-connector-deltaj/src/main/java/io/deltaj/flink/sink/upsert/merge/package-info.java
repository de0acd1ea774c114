/** Applies a merge rule to changes and stored rows, in a writer or in the committer. */
@NullMarked
package io.deltaj.flink.sink.upsert.merge;

import org.jspecify.annotations.NullMarked;
