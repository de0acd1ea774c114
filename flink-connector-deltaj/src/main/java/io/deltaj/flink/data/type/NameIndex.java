package io.deltaj.flink.data.type;

import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.annotation.Internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds fields by name in any letter case, in constant time, which matters in a wide table. */
@Internal
public final class NameIndex {
    private final Map<String, Integer> positions = new HashMap<>();

    public NameIndex(List<String> names) {
        for (int i = 0; i < names.size(); i++) {
            positions.putIfAbsent(FieldWalker.fold(names.get(i)), i);
        }
    }

    /** Returns a name's position, or -1. */
    public int of(String name) {
        return positions.getOrDefault(FieldWalker.fold(name), -1);
    }

    public int[] of(List<String> names) {
        return names.stream().mapToInt(this::of).toArray();
    }
}
