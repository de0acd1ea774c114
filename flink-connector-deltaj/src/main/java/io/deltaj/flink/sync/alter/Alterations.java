package io.deltaj.flink.sync.alter;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** Computes a table's metadata after an alteration. */
@Internal
public final class Alterations {
    private Alterations() {}

    @SuppressWarnings("DoNotCallSuggester")
    public static Metadata apply(TableRef table, Metadata current, Alteration alteration) {
        throw new UnsupportedOperationException();
    }

    @SuppressWarnings("DoNotCallSuggester")
    public static Metadata check(
            TableOptions options,
            DeltaLog log,
            Snapshot committed,
            Metadata current,
            Alteration alteration) {
        throw new UnsupportedOperationException();
    }

    @SuppressWarnings("DoNotCallSuggester")
    public static void checkUnique(
            DeltaLog log, Metadata altered, List<String> key, Iterable<AddFile> files) {
        throw new UnsupportedOperationException();
    }

    /** Whether it changes only metadata, so that it can share a commit with others that do. */
    public static boolean canShareCommit(Alteration alteration) {
        return alteration instanceof Alteration.Extend extend
                ? extend.fill().length == 0
                : alteration instanceof Alteration.Rename
                        || alteration instanceof Alteration.Remove
                        || alteration instanceof Alteration.SetProperties;
    }
}
