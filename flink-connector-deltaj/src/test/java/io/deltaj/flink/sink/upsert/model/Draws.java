package io.deltaj.flink.sink.upsert.model;

import org.apache.flink.types.RowKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Draws keys, rows and changelogs. */
final class Draws {
    private static final int HOT_KEYS = 25;
    private static final String[] CITIES = {"oslo", "oslo", "rome", "rome", null};

    private final Shape shape;
    private final Random random;
    private int keys;
    private int nextValue;

    Draws(Shape shape, Random random) {
        this.shape = shape;
        this.random = random;
        this.keys = shape.large() ? 45_000 : HOT_KEYS;
    }

    /** Returns the rows that the table starts with, in the order of their keys. */
    List<Entry> firstRows() {
        return IntStream.range(0, keys).filter(key -> key % 4 != 1).mapToObj(this::entry).toList();
    }

    int key() {
        if (!shape.orderedKeys()) {
            return random.nextInt(keys);
        }
        return switch (random.nextInt(shape.large() ? 6 : 12)) {
            case 0 -> random.nextInt(keys);
            case 1, 2, 3 -> keys++;
            default -> keys - 1 - random.nextInt(12);
        };
    }

    Entry entry(int key) {
        return new Entry(key, CITIES[random.nextInt(CITIES.length)], nextValue++, null);
    }

    /** Returns a put or a retraction, which are equally likely. */
    Edit edit(int key) {
        return new Edit(RowKind.values()[random.nextInt(4)], entry(key));
    }

    /** Returns a few changes. A retraction carries other values than the table has for its key. */
    List<Edit> edits() {
        List<Edit> edits = new ArrayList<>();
        for (int count = random.nextInt(10); count > 0; count--) {
            RowKind kind = RowKind.values()[random.nextBoolean() ? 0 : random.nextInt(4)];
            edits.add(new Edit(kind, entry(key())));
        }
        return edits;
    }
}
