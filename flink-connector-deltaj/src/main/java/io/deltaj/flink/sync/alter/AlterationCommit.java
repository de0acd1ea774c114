package io.deltaj.flink.sync.alter;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Action;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.time.ZoneId;
import java.util.List;

/** One attempt to commit alterations as the version after a snapshot. */
@Internal
public record AlterationCommit(Transaction transaction, List<Action> actions, Operation operation) {
    public static AlterationCommit prepare(
            TableOptions options,
            DeltaLog log,
            WriterResources resources,
            ZoneId zone,
            Snapshot snapshot,
            List<Alteration> alterations)
            throws IOException {
        if (alterations.isEmpty()) {
            throw new IllegalArgumentException("No alteration");
        }
        throw new UnsupportedOperationException();
    }
}
