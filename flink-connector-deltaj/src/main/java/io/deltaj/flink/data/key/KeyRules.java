package io.deltaj.flink.data.key;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Holds every writer to the primary key that is stored with its table. */
@Internal
public final class KeyRules {
    private KeyRules() {}

    /**
     * Returns the columns of the table's key; none if it has no key, or one that no longer fits.
     */
    public static List<String> storedColumns(String table, Metadata metadata) {
        return StoredKey.of(table, metadata).map(StoredKey::columns).orElse(List.of());
    }

    /**
     * Throws if a sink could give the table a second row for a key.
     *
     * @param key the sink's key, which is empty if the sink appends
     */
    public static void check(String table, List<String> key, Metadata metadata) {
        Optional<StoredKey> stored = StoredKey.of(table, metadata);
        if (stored.isEmpty()) {
            return;
        }
        List<String> columns = stored.get().columns();
        if (!stored.get().fits()) {
            if (key.isEmpty()) {
                throw new DeltaException(
                        "Table %s has a primary key, but a column of that key was dropped or made nullable. In a deltaj catalog, run ALTER TABLE with ADD PRIMARY KEY, or with RESET ('%s') to append from now on."
                                .formatted(table, StoredKey.PROPERTY));
            }
        } else if (key.isEmpty()) {
            throw new DeltaException(
                    "Table %s got the primary key %s after this job was built, and the job only appends. Submit it again, from its latest checkpoint if it has one. It will then write by that key. If Flink cannot map the state, set 'sink.distribution' = 'none'."
                            .formatted(table, columns));
        } else if (!folded(key).equals(folded(columns))) {
            throw new DeltaException(
                    "Table %s has the primary key %s, but the sink's key is %s. Declare the table's key or none, or change the key with ALTER TABLE in a deltaj catalog."
                            .formatted(table, columns, key));
        }
    }

    private static Set<String> folded(List<String> names) {
        return names.stream().map(FieldWalker::fold).collect(Collectors.toSet());
    }
}
