package io.deltaj.flink.data.key;

import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** Holds every writer to the primary key that is stored with its table. */
@Internal
public final class KeyRules {
    private KeyRules() {}

    public static List<String> storedColumns(String table, Metadata metadata) {
        return PrimaryKey.storedIn(table, metadata).columns();
    }

    public static void check(String table, List<String> key, Metadata metadata) {
        new PrimaryKey(key).checkCanWrite(table, metadata);
    }
}
