package io.deltaj.flink.sink.upsert.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;

import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads a table's {@code t$rejected}. */
final class RejectedRows {
    static final String FOLDER = "_deltaj/rejected";

    private RejectedRows() {}

    /** Returns the sorted {@link #text} of each key's rejected events. */
    static Map<Integer, List<String>> of(Shape shape, Table table) throws IOException {
        Table rejects = TestTables.open(table.path() + "/" + FOLDER);
        Map<Integer, List<String>> byKey = new HashMap<>();
        for (Row row : rejects.log().tableExists() ? rejects.rows() : List.<Row>of()) {
            JsonNode json = new ObjectMapper().readTree(row.<String>getFieldAs("row_json"));
            int key =
                    json.hasNonNull("id")
                            ? shape.key(json.get("id").asText(), json.get("grp").asText())
                            : Entry.NULL_KEY;
            Entry event =
                    new Entry(key)
                            .with(Entry.CITY, json.path(Entry.CITY).textValue())
                            .with(Entry.V, json.path(Entry.V).numberValue())
                            .with(Entry.W, json.path(Entry.W).numberValue());
            byKey.computeIfAbsent(key, k -> new ArrayList<>()).add(text(event));
        }
        byKey.values().forEach(Collections::sort);
        return byKey;
    }

    /** Prints enough of an event to tell it from others. */
    static String text(Entry event) {
        return event.only(List.of(Entry.CITY, Entry.V, Entry.W)).toString();
    }
}
