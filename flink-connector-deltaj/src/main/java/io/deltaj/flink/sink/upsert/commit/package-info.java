/** The upsert committer, which merges the writers' hints and redoes what has become stale. */
@NullMarked
package io.deltaj.flink.sink.upsert.commit;

import org.jspecify.annotations.NullMarked;
