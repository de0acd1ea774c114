package io.deltaj.log.stats;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;

import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Picks a few columns out of statistics JSON in one pass, and converts only what is asked for. */
final class StatsReader {
    private static final List<String> SECTIONS =
            List.of("minValues", "maxValues", "nullCount", StatsPrinter.NAN_COUNT);

    private final List<StatsColumn> columns;
    private final Node root = new Node();

    /** A node in the tree of wanted JSON paths. A leaf has the index of its value in the result. */
    private static final class Node {
        final Map<String, Node> children = new HashMap<>();
        int slot = -1;

        /** The expected type. A value whose JSON token does not fit the type is ignored. */
        DataType type = PrimitiveType.LONG;

        boolean accepts(JsonToken token) {
            // Trino quotes decimals, and Spark reads those too.
            return token == JsonToken.VALUE_STRING
                    ? type instanceof DecimalType || !TypeRules.isNumeric(type)
                    : token != JsonToken.VALUE_NULL && TypeRules.isNumeric(type);
        }
    }

    StatsReader(List<StatsColumn> columns) {
        this.columns = columns;
        for (int column = 0; column < columns.size(); column++) {
            for (int section = 0; section < SECTIONS.size(); section++) {
                Node node = child(root, SECTIONS.get(section));
                for (String name : columns.get(column).path()) {
                    node = child(node, name);
                }
                node.slot = column * SECTIONS.size() + section;
                if (section < 2) {
                    node.type = columns.get(column).field().type();
                }
            }
        }
        child(root, "numRecords").slot = columns.size() * SECTIONS.size();
        child(root, "tightBounds").slot = columns.size() * SECTIONS.size() + 1;
    }

    static long rowCount(@Nullable String json) {
        if (json == null) {
            return -1;
        }
        try (JsonParser in = Json.factory().createParser(json)) {
            in.nextToken();
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                if (in.nextToken() == JsonToken.VALUE_NUMBER_INT && name.equals("numRecords")) {
                    return in.getLongValue();
                }
                in.skipChildren();
            }
            return -1;
        } catch (IOException malformed) {
            return -1;
        }
    }

    Parsed read(@Nullable String json) {
        @Nullable String[] texts = new String[columns.size() * SECTIONS.size() + 2];
        if (json != null) {
            try (JsonParser in = Json.factory().createParser(json)) {
                in.nextToken();
                readObject(in, root, texts);
            } catch (IOException malformed) {
                Arrays.fill(texts, null);
            }
        }
        return new Parsed(texts);
    }

    private static void readObject(JsonParser in, Node node, @Nullable String[] texts)
            throws IOException {
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            Node child = node.children.get(name);
            JsonToken token = in.nextToken();
            if (child == null || token == JsonToken.START_ARRAY) {
                in.skipChildren();
            } else if (token == JsonToken.START_OBJECT) {
                readObject(in, child, texts);
            } else if (child.slot >= 0 && child.accepts(token)) {
                texts[child.slot] = in.getText();
            }
        }
    }

    private static Node child(Node parent, String name) {
        return parent.children.computeIfAbsent(name, key -> new Node());
    }

    /** The statistics of one file. */
    final class Parsed {
        private final @Nullable String[] texts;

        private Parsed(@Nullable String[] texts) {
            this.texts = texts;
        }

        long rowCount() {
            return count(texts[texts.length - 2]);
        }

        ColumnStats column(int index) {
            int slot = index * SECTIONS.size();
            StatsColumn column = columns.get(index);
            Object min = BoundText.parse(texts[slot], column);
            Object max = BoundText.parse(texts[slot + 1], column);
            // The minimum can exceed the maximum if a writer printed unsigned numbers as signed.
            boolean inverted =
                    min != null
                            && max != null
                            && TypeRules.isNumeric(column.field().type())
                            && Values.compare(min, max) > 0;
            return new ColumnStats(
                    inverted ? null : min,
                    inverted ? null : max,
                    count(texts[slot + 2]),
                    count(texts[slot + 3]) != 0);
        }

        FileStats toFileStats() {
            Map<List<String>, ColumnStats> all = new LinkedHashMap<>();
            for (int i = 0; i < columns.size(); i++) {
                all.put(columns.get(i).path(), column(i));
            }
            return new FileStats(rowCount(), !"false".equals(texts[texts.length - 1]), all);
        }
    }

    private static long count(@Nullable String text) {
        try {
            return text == null ? -1 : Long.parseLong(text);
        } catch (NumberFormatException malformed) {
            return -1;
        }
    }
}
