package io.deltaj.flink.sink.mode;

import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * One attempt to commit the writers' results as the version after a snapshot.
 *
 * @param metadata the table's metadata after the commit. The sink adds that action, not the mode
 * @param protocol the table's protocol after the commit
 * @param results the non-empty results. One writer's results are in the order of its flushes, and
 *     results from before a restore come before later ones
 * @param baseVersion a table version before the commit. For a mode that commits once at the end, it
 *     is the version that the job was built on
 * @param startsEmpty whether to ignore the snapshot's files, because there is no table yet or the
 *     sink removes them all in this commit
 * @param streaming whether this is one checkpoint's commit among many
 */
@Internal
public record CommitAttempt(
        Snapshot snapshot,
        Metadata metadata,
        Protocol protocol,
        List<WriteResult> results,
        long baseVersion,
        boolean startsEmpty,
        boolean streaming) {

    CommitAttempt startingEmpty() {
        return new CommitAttempt(
                snapshot, metadata, protocol, results, baseVersion, true, streaming);
    }

    /** Returns the new data files of all results. */
    public List<AddFile> files() {
        return results.stream().flatMap(result -> result.files().stream()).toList();
    }
}
