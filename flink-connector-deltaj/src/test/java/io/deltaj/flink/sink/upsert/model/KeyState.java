package io.deltaj.flink.sink.upsert.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * All that the merge rules know of one key.
 *
 * @param row null if the table has none
 * @param deletes the remembered delete under each list of order columns
 * @param rejected the key's events in {@code t$rejected}, as sorted text
 */
record KeyState(Entry row, Map<List<String>, Entry> deletes, List<String> rejected) {
    static final KeyState EMPTY = new KeyState(null, Map.of(), List.of());

    KeyState withRow(Entry changed) {
        return new KeyState(changed, deletes, rejected);
    }

    KeyState remembering(List<String> orderBy, Entry delete) {
        Map<List<String>, Entry> more = new HashMap<>(deletes);
        more.put(orderBy, delete.only(orderBy));
        return new KeyState(row, more, rejected);
    }

    KeyState forgettingDeletes() {
        return new KeyState(row, Map.of(), rejected);
    }

    KeyState rejecting(Edit edit) {
        Stream<String> more = Stream.of(RejectedRows.text(edit.entry()));
        return new KeyState(row, deletes, Stream.concat(rejected.stream(), more).sorted().toList());
    }

    /** Whether the step from the other state needs no version of the table. */
    boolean isStoredLike(KeyState other) {
        return Objects.equals(row, other.row) && deletes.equals(other.deletes);
    }
}
