package io.deltaj.flink.sink.upsert.model;

import org.apache.flink.types.RowKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Draws keys, rows and changelogs. */
final class Draws {
    private static final int HOT_KEYS = 25;
    private static final int SHARED_KEYS = 3;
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
        // Merge rules go wrong where writers meet, so all of them share a few keys.
        if (shape.hasRules() && random.nextBoolean()) {
            return random.nextInt(SHARED_KEYS);
        }
        if (!shape.orderedKeys()) {
            return random.nextInt(keys);
        }
        return switch (random.nextInt(shape.large() ? 6 : 12)) {
            case 0 -> random.nextInt(keys);
            case 1, 2, 3 -> keys++;
            default -> keys - 1 - random.nextInt(12);
        };
    }

    /** Returns a row that the table takes. */
    Entry entry(int key) {
        if (!shape.hasRules()) {
            return plain(key);
        }
        Entry entry;
        do {
            entry = withGaps(key);
        } while (!shape.rules().allow(entry));
        return shape.rules().generate(entry);
    }

    private Entry plain(int key) {
        return new Entry(key)
                .with(Entry.CITY, CITIES[random.nextInt(CITIES.length)])
                .with(Entry.V, nextValue++);
    }

    /** Returns a row for merge rules, in which any column may be null. */
    Entry withGaps(int key) {
        Entry entry = plain(key).with(Entry.W, 4 * nextValue + random.nextInt(4));
        for (String column : List.of(Entry.V, Entry.W)) {
            entry = random.nextInt(4) == 0 ? entry.with(column, null) : entry;
        }
        return entry.with(Entry.AT, order()).with(Entry.OTHER_AT, order());
    }

    /** Order values grow slowly and scatter, so that many are late and some tie. */
    private Integer order() {
        int dice = random.nextInt(100);
        if (dice < 10) {
            return dice == 0 ? Integer.valueOf(Rules.GREATEST) : null;
        }
        return 15 + nextValue / (shape.large() ? 5000 : 50) + random.nextInt(6);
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
