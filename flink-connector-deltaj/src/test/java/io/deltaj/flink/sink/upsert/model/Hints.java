package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.testing.TestTables.Table;

import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** Takes from a committer what the writers have worked out for it. It must do without. */
final class Hints {
    private Hints() {}

    /** Has the effect of a lost hint file on hints that are small enough to travel inline. */
    static void damage(Committable committable) {
        for (Hint hint : of(committable)) {
            byte[] bytes = hint.inline().array();
            if (bytes.length > 0) {
                bytes[0] ^= 1;
            }
        }
    }

    /** Deletes the change files, as a vacuum does while the job is down. */
    static void deleteFiles(Table table, List<Committable> committables) throws IOException {
        for (Committable committable : committables) {
            for (Hint hint : of(committable)) {
                table.log()
                        .storage()
                        .delete(
                                hint.changeFiles().stream()
                                        .map(table.log().root()::resolveUri)
                                        .toList());
            }
        }
    }

    private static List<Hint> of(Committable committable) {
        return committable.flushes().stream()
                .map(flush -> WriteResult.Upserted.of(flush.result()).hint())
                .filter(Objects::nonNull)
                .toList();
    }
}
