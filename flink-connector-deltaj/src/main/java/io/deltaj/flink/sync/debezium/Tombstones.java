package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceTable;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Finds the tombstones whose deletes a compacted topic has lost. A key's schema has a name for each
 * table, but lacks the database and may be adjusted, so the table's other events tell what it
 * stands for.
 */
final class Tombstones {
    /** A tombstone is next to its delete, so each partition has at most one that is awaited. */
    private static final int AWAITED = 256;

    private final Map<String, Owner> owners = new HashMap<>();
    private final Set<String> awaited = new LinkedHashSet<>();

    /**
     * @param table null if several tables have keys of this name
     * @param declared whether the values of its events have a schema
     */
    record Owner(@Nullable SourceTable table, boolean declared) {}

    /** Takes note of a change. The name is that of its key's schema. */
    void follow(String name, Map<String, ?> key, Owner owner, boolean deletes) {
        learn(name, owner);
        if (deletes) {
            await(name + JsonTree.write(key));
        } else if (!awaited.isEmpty()) {
            awaited.remove(name + JsonTree.write(key));
        }
    }

    void learn(String name, Owner owner) {
        owners.merge(
                name,
                owner,
                (old, now) ->
                        old.table != null && old.table.equals(now.table)
                                ? now
                                : new Owner(null, now.declared));
    }

    void await(String delete) {
        awaited.add(delete);
        if (awaited.size() > AWAITED) {
            Iterator<String> eldest = awaited.iterator();
            eldest.next();
            eldest.remove();
        }
    }

    /** Returns null if the tombstone follows its delete, or no row of its table was seen. */
    @Nullable Owner ownerOfLostDelete(String name, Map<String, ?> key) {
        return awaited.remove(name + JsonTree.write(key)) ? null : owners.get(name);
    }

    Map<String, Owner> owners() {
        return owners;
    }

    Set<String> awaited() {
        return awaited;
    }
}
