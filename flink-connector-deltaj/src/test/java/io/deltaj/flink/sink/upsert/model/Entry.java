package io.deltaj.flink.sink.upsert.model;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * A row of the model. Its key is a number, whatever columns the {@link Shape} spells it in.
 *
 * @param cells the other columns that are not null
 */
record Entry(int key, Map<String, Object> cells) {
    static final int NULL_KEY = -1;

    static final String CITY = "city";

    /** Differs in every row that is drawn, so that no row can pass for another. */
    static final String V = "v";

    /** Like {@link #V}, for the second of two jobs that share a row. */
    static final String W = "w";

    static final String AT = "at1";
    static final String OTHER_AT = "at2";

    /** Generated, as the sum of {@link #V} and {@link #W}. */
    static final String TOTAL = "total";

    /** Another engine adds this column, and the sinks' input lacks it. */
    static final String NOTE = "note";

    Entry(int key) {
        this(key, Map.of());
    }

    Object get(String column) {
        return cells.get(column);
    }

    Entry with(String column, Object value) {
        Map<String, Object> changed = new HashMap<>(cells);
        changed.compute(column, (name, old) -> value);
        return new Entry(key, Map.copyOf(changed));
    }

    Entry only(Collection<String> columns) {
        Map<String, Object> kept = new HashMap<>(cells);
        kept.keySet().retainAll(columns);
        return new Entry(key, Map.copyOf(kept));
    }

    @Override
    public String toString() {
        return key + new TreeMap<>(cells).toString();
    }
}
