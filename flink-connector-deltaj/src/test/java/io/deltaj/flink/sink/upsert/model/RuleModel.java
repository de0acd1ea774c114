package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.upsert.model.Rule.Outcome;
import io.deltaj.flink.sink.upsert.model.Rule.Verdict;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Merge rules, where a commit applies its events one by one to each key's state.
 *
 * <p>That leaves one outcome, unless another writer changes a key between a flush and its commit.
 * An event that changed nothing at the flush may then count as before that change, and one that was
 * a bad row at any time in between may be rejected. So the model keeps all states that a key may
 * have, and drops those that the table contradicts.
 */
final class RuleModel extends Model {
    /** An event between its flush and its commit. */
    private static final class Pending {
        final Edit edit;
        boolean fresh = true;

        /** It must not be the reason for a version. */
        boolean lostForCertain;

        boolean idleAtFlush;
        boolean idleOnce;
        boolean badOnce;

        Pending(Edit edit) {
            this.edit = edit;
        }
    }

    private final Shape shape;
    private final Table table;
    private final Map<Integer, Set<KeyState>> states = new HashMap<>();
    private final Map<Job, List<Pending>> pending = new HashMap<>();

    /** The jobs whose pending events have seen another writer's version, or a restore. */
    private final Set<Job> disturbed = new HashSet<>();

    RuleModel(Shape shape, Table table) {
        super(shape, table);
        this.shape = shape;
        this.table = table;
    }

    @Override
    void flushed(Job job, List<Edit> edits) {
        check();
        List<Pending> events = pendingOf(job);
        if (events.isEmpty()) {
            disturbed.remove(job);
        }
        for (int i = 0; i < edits.size(); i++) {
            if (!isHalfOfUpdate(edits.get(i), edits.subList(i + 1, edits.size()))) {
                events.add(new Pending(edits.get(i)));
            }
        }
        judge(job);
    }

    private static boolean isHalfOfUpdate(Edit edit, List<Edit> later) {
        return edit.kind() == RowKind.UPDATE_BEFORE
                && later.stream()
                        .anyMatch(e -> e.key() == edit.key() && e.kind() == RowKind.UPDATE_AFTER);
    }

    /** Notes what each pending event would do if the job committed them all now. */
    private void judge(Job job) {
        Map<Integer, Set<KeyState>> view = new HashMap<>();
        for (Pending event : pendingOf(job)) {
            Set<KeyState> before = view.computeIfAbsent(event.edit.key(), this::statesOf);
            boolean idle = false;
            boolean wins = false;
            for (KeyState state : before) {
                Outcome outcome = job.rule.apply(state, event.edit);
                idle |= outcome.state().equals(state) && !job.rule.isBlind();
                event.idleOnce |= outcome.state().equals(state);
                event.badOnce |= outcome.verdict() == Verdict.BAD;
                wins |= outcome.verdict() == Verdict.WINS;
            }
            if (event.fresh) {
                event.fresh = false;
                event.idleAtFlush = idle;
                event.lostForCertain = !wins && !job.rule.isBlind() && !disturbed.contains(job);
            }
            view.put(event.edit.key(), step(job, before, event, event.idleAtFlush));
        }
    }

    private static Set<KeyState> step(Job job, Set<KeyState> from, Pending event, boolean maySkip) {
        Set<KeyState> to = new HashSet<>(maySkip ? from : Set.of());
        for (KeyState state : from) {
            to.add(job.rule.apply(state, event.edit).state());
            if (event.badOnce) {
                to.add(state.rejecting(event.edit));
            }
        }
        return to;
    }

    @Override
    Set<Integer> apply(
            Job job, List<Edit> edits, Map<Integer, List<Entry>> rows, List<Entry> actual) {
        Map<Integer, List<Pending>> byKey = take(job, edits);
        assertThat(byKey.values().stream().flatMap(List::stream))
                .withFailMessage("A version has only events that lose or are bad: %s", edits)
                .anyMatch(event -> !event.lostForCertain);
        Map<Integer, Entry> stored = new HashMap<>();
        actual.forEach(row -> stored.put(row.key(), row));
        Set<Integer> rewritten = new HashSet<>();
        byKey.forEach(
                (key, events) -> {
                    Set<KeyState> after = statesOf(key);
                    for (Pending event : events) {
                        if (event.edit.isPut() && wins(job, after, event)) {
                            rewritten.add(key);
                        }
                        after = step(job, after, event, event.idleAtFlush);
                    }
                    Entry row = stored.get(key);
                    narrow(key, after, s -> Objects.equals(s.row(), row), "has " + row, events);
                    rows.compute(key, (k, old) -> row == null ? null : List.of(row));
                });
        return rewritten;
    }

    private static boolean wins(Job job, Set<KeyState> states, Pending event) {
        return states.stream()
                .anyMatch(state -> job.rule.apply(state, event.edit).verdict() == Verdict.WINS);
    }

    /** Without a version, nothing tells when the job decided that the events change nothing. */
    @Override
    void unversioned(Job job, List<Edit> edits) {
        take(job, edits)
                .forEach(
                        (key, events) -> {
                            Set<KeyState> unchanged = new HashSet<>();
                            for (KeyState before : statesOf(key)) {
                                Set<KeyState> after = Set.of(before);
                                for (Pending event : events) {
                                    after = step(job, after, event, event.idleOnce);
                                }
                                after.stream().filter(before::isStoredLike).forEach(unchanged::add);
                            }
                            narrow(key, unchanged, state -> true, "got no version", events);
                        });
    }

    @Override
    void dropped(Job job, List<Edit> edits, boolean inCommit) {
        check();
        disturbed.add(job);
        for (List<Pending> events : take(job, edits).values()) {
            for (Pending event : events) {
                if (inCommit && event.badOnce) {
                    Set<KeyState> either = new HashSet<>(statesOf(event.edit.key()));
                    statesOf(event.edit.key()).forEach(s -> either.add(s.rejecting(event.edit)));
                    states.put(event.edit.key(), either);
                }
            }
        }
    }

    @Override
    void afterVersion(Job author, boolean voidsDeletes) {
        states.replaceAll(
                (key, possible) ->
                        possible.stream()
                                .map(state -> voidsDeletes ? state.forgettingDeletes() : state)
                                .map(state -> state.withRow(rowOf(key)))
                                .collect(Collectors.toSet()));
        for (Job job : pending.keySet()) {
            if (job != author) {
                disturbed.add(job);
            }
            judge(job);
        }
    }

    @Override
    void finish() throws IOException {
        super.finish();
        Map<Integer, List<String>> rejected = RejectedRows.of(shape, table);
        Set<Integer> keys = new HashSet<>(states.keySet());
        keys.addAll(rejected.keySet());
        for (int key : keys) {
            List<String> actual = rejected.getOrDefault(key, List.of());
            narrow(
                    key,
                    statesOf(key),
                    state -> state.rejected().equals(actual),
                    "has the rejects " + actual,
                    List.of());
        }
        assertThat(rejected.isEmpty()).as("no rejects").isNotEqualTo(shape.rules().rejects());
    }

    /** Leaves a key the states that fit the table, of which there must be one. */
    private void narrow(
            int key,
            Set<KeyState> possible,
            Predicate<KeyState> fits,
            String fact,
            List<Pending> events) {
        Set<KeyState> left = possible.stream().filter(fits).collect(Collectors.toSet());
        if (left.isEmpty()) {
            throw new AssertionError(
                    "Key %s %s.%nIt was %s%nand got %s,%nwhich gives %s"
                            .formatted(
                                    key,
                                    fact,
                                    statesOf(key),
                                    events.stream().map(event -> event.edit).toList(),
                                    possible));
        }
        states.put(key, left);
    }

    /** Removes these very edits, and not their repetitions, from the job's pending events. */
    private Map<Integer, List<Pending>> take(Job job, List<Edit> edits) {
        List<Pending> taken =
                pendingOf(job).stream()
                        .filter(event -> edits.stream().anyMatch(edit -> edit == event.edit))
                        .toList();
        pendingOf(job).removeAll(taken);
        return taken.stream().collect(Collectors.groupingBy(event -> event.edit.key()));
    }

    private List<Pending> pendingOf(Job job) {
        return pending.computeIfAbsent(job, j -> new ArrayList<>());
    }

    private Set<KeyState> statesOf(int key) {
        return states.getOrDefault(key, Set.of(KeyState.EMPTY.withRow(rowOf(key))));
    }

    private Entry rowOf(int key) {
        return latest().containsKey(key) ? latest().get(key).get(0) : null;
    }
}
