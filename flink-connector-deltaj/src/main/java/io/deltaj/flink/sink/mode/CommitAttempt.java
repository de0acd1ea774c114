package io.deltaj.flink.sink.mode;

import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * One try at committing results as the version after a snapshot.
 *
 * @param metadata what the table will be after the commit; the sink adds that action
 * @param protocol what the table's protocol will be after the commit
 * @param results none empty. Those of one writer, and those from before and after a restore, are in
 *     the order of their flushes
 * @param baseVersion a version before the commit; for an atomic mode, the one when the job was
 *     built
 * @param startsEmpty whether the snapshot's files do not count, because there is no table yet or
 *     the sink removes them all in this commit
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

    public CommitAttempt startingEmpty() {
        return new CommitAttempt(
                snapshot, metadata, protocol, results, baseVersion, true, streaming);
    }

    /** Returns the new data files of all results. */
    public List<AddFile> files() {
        return results.stream().flatMap(result -> result.files().stream()).toList();
    }
}
