package io.deltaj.flink.sink.upsert.model;

import org.apache.flink.types.RowKind;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Draws a topic for a job with a merge rule: its events come late, repeated and now and then bad.
 */
final class Events {
    private final Draws draws;
    private final Rule rule;
    private final Random random;
    private final List<Edit> sent = new ArrayList<>();

    Events(Scene scene, Rule rule) {
        this.draws = scene.draws;
        this.rule = rule;
        this.random = scene.random;
    }

    /** Returns a few events. Some lists only repeat old ones, which often all lose. */
    List<Edit> some() {
        boolean replays = random.nextInt(4) == 0;
        List<Edit> edits = new ArrayList<>();
        for (int count = random.nextInt(replays ? 3 : 10); count > 0; count--) {
            if (!sent.isEmpty() && (replays || random.nextInt(5) == 0)) {
                Edit old = sent.get(random.nextInt(sent.size()));
                edits.add(new Edit(old.kind(), old.entry(), old.flagged()));
            } else if (random.nextInt(8) == 0) {
                int key = draws.key();
                edits.add(retraction(key));
                edits.add(draw(RowKind.UPDATE_AFTER, key, flags(8)));
            } else {
                // Events of one key often come close together, and then meet in one flush.
                boolean again = !sent.isEmpty() && random.nextInt(3) == 0;
                boolean keyless = rule.rules().rejects() && random.nextInt(30) == 0;
                int key = again ? sent.get(sent.size() - 1).key() : draws.key();
                edits.add(one(keyless ? Entry.NULL_KEY : key));
            }
        }
        return edits;
    }

    /** Returns a put or a delete. */
    Edit one(int key) {
        boolean flagged = flags(5);
        boolean deletes = random.nextInt(rule.rules().flagsDeletes() ? 12 : 4) == 0;
        Edit edit = draw(deletes ? RowKind.DELETE : RowKind.INSERT, key, flagged);
        sent.add(edit);
        return edit;
    }

    /** Returns the first half of an update. */
    Edit retraction(int key) {
        Edit edit;
        do {
            edit = draw(RowKind.UPDATE_BEFORE, key, false);
        } while (rule.isBadByItself(edit));
        return edit;
    }

    private boolean flags(int oneIn) {
        return rule.rules().flagsDeletes() && random.nextInt(oneIn) == 0;
    }

    private Edit draw(RowKind kind, int key, boolean flagged) {
        Edit edit;
        do {
            edit = new Edit(kind, draws.withGaps(key).only(rule.columns()), flagged);
        } while (!rule.rules().rejects() && rule.isBadByItself(edit));
        return edit;
    }
}
