package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.sync.spec.SyncOptions;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Gathers the tables that disagree with a state, so that one error names them all. Thread-safe. */
final class StaleTables {
    private static final Logger LOG = LoggerFactory.getLogger(StaleTables.class);

    private final boolean continues;
    private final SortedSet<String> gone = new TreeSet<>();
    private final SortedMap<String, DeltaException> stale = new TreeMap<>();

    StaleTables(SyncSpec spec) {
        this.continues =
                spec.sharedOptions().get(DeltaOptions.SINK_ON_STALE_STATE)
                        == DeltaOptions.OnStaleState.CONTINUE;
    }

    /** Whether the sink goes on whatever is added. */
    boolean continues() {
        return continues;
    }

    /** Adds a table that someone else has dropped or replaced. */
    synchronized void addGone(TableName table) {
        gone.add(table.toString());
    }

    synchronized void add(TableName table, DeltaException cause) {
        stale.putIfAbsent(table.toString(), cause);
    }

    synchronized boolean isEmpty() {
        return gone.isEmpty() && stale.isEmpty();
    }

    synchronized void throwUnlessContinuing() {
        if (isEmpty()) {
            return;
        }
        List<String> sentences = new ArrayList<>();
        if (!gone.isEmpty()) {
            sentences.add(
                    TableError.about(
                                    "Cannot restore the sink",
                                    "%s is not the table that it has been writing, because that was dropped or replaced",
                                    (gone.size() == 1 ? "" : "each of ") + String.join(", ", gone))
                            .message(
                                    "Bring the old table back, or set '%s' = '%s' to start anew there. Unlike 'sink.on-stale-state' = 'continue', that keeps the checks of all other tables",
                                    SyncOptions.DROPPED_TABLES.key(),
                                    gone.stream()
                                            .map(
                                                    name ->
                                                            name.replaceAll(
                                                                    "[\\p{Punct}&&[^._-]]",
                                                                    "\\\\$0"))
                                            .collect(Collectors.joining(", "))));
        }
        stale.values().stream().limit(1).forEach(first -> sentences.add(first.getMessage()));
        if (stale.size() > 1) {
            sentences.add(
                    "These tables all disagree with the state: "
                            + String.join(", ", stale.keySet())
                            + ".");
        }
        String message = String.join(" ", sentences);
        if (!continues) {
            throw new DeltaException(message, null);
        }
        LOG.warn("Continuing under a new identity. {}", message);
    }
}
