package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.sink.upsert.model.Rule.Outcome;
import io.deltaj.flink.sink.upsert.model.Rule.Verdict;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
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
 * An event that lost at the flush may then count as before that change, and one that was a bad row
 * at any time in between may be rejected. So the model keeps all states that a key may have, and
 * drops those that the table contradicts.
 */
final class RuleModel extends Model {
    /** An event between its flush and its commit. */
    private static final class Pending {
        final Edit edit;
        boolean fresh = true;

        /** It must not be the reason for a version. */
        boolean lostForCertain;

        boolean lostAtFlush;

        /** It is a delete that its writer did not see lose, and so has remembered. */
        boolean remembered;

        /** It is a delete that a partial row was too new for, so only its memory travels on. */
        boolean sparedRow;

        boolean idleOnce;
        boolean badOnce;

        Pending(Edit edit) {
            this.edit = edit;
        }
    }

    private final Shape shape;
    private final Table table;
    private final Map<Integer, Set<KeyState>> states = new HashMap<>();
    private final Map<Job, List<Pending>> pending = new LinkedHashMap<>();
    private final Set<Object> storedValues = new HashSet<>();

    /**
     * Values of {@code v} that a constraint forbade while they were on their way. No row may get
     * one, but a writer that has not seen the constraint lets a put pass that is overwritten in
     * time.
     */
    private final Set<Object> forbiddenValues = new HashSet<>();

    /** The jobs that may have left losers to the committer since their last start. */
    private final Set<Job> doubting = new HashSet<>();

    RuleModel(Shape shape, Table table) {
        super(shape, table);
        this.shape = shape;
        this.table = table;
    }

    @Override
    void joins(Job job) {
        pending.put(job, new ArrayList<>());
    }

    @Override
    void flushed(Job job, List<Edit> edits) {
        check();
        List<Pending> events = pending.get(job);
        if (!events.stream().allMatch(event -> event.edit.isPut())) {
            doubts(job);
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

        for (Pending event : pending.get(job)) {
            Set<KeyState> before = view.computeIfAbsent(event.edit.key(), this::statesOf);
            Set<Verdict> verdicts = EnumSet.noneOf(Verdict.class);
            for (KeyState state : before) {
                Outcome outcome = job.rule.apply(state, event.edit);
                verdicts.add(outcome.verdict());
                event.idleOnce |= outcome.state().equals(state);
                event.badOnce |=
                        outcome.verdict() == Verdict.BAD || isForbidden(job, event.edit, outcome);
            }
            if (event.fresh) {
                event.fresh = false;
                event.lostAtFlush = verdicts.contains(Verdict.LOSES);
                event.sparedRow =
                        !event.edit.isPut()
                                && job.rule.rules().merge() == Merge.PARTIAL
                                && !verdicts.contains(Verdict.BAD)
                                && before.stream()
                                        .anyMatch(
                                                state ->
                                                        job.rule
                                                                        .apply(state, event.edit)
                                                                        .state()
                                                                        .row()
                                                                != null);
                event.remembered =
                        !event.edit.isPut()
                                && !verdicts.contains(Verdict.BAD)
                                && (verdicts.contains(Verdict.WINS) || doubting.contains(job));
                event.lostForCertain =
                        verdicts.equals(Set.of(Verdict.LOSES))
                                && !event.badOnce
                                && !doubting.contains(job);
            }
            view.put(event.edit.key(), step(job, before, event, event.lostAtFlush));
        }
    }

    private boolean isForbidden(Job job, Edit edit, Outcome outcome) {
        Entry checked =
                job.rule.rules().merge() == Merge.PARTIAL ? outcome.state().row() : edit.entry();
        return edit.isPut() && checked != null && forbiddenValues.contains(checked.get(Entry.V));
    }

    /** Returns the values of {@code v} in flushed puts that no version has had. */
    List<Object> valuesOnTheirWay() {
        check();
        return pending.values().stream()
                .flatMap(List::stream)
                .filter(event -> event.edit.isPut())
                .map(event -> event.edit.entry().get(Entry.V))
                .filter(value -> value != null && !storedValues.contains(value))
                .toList();
    }

    void forbid(Object value) {
        forbiddenValues.add(value);
        if (shape.rules().merge() == Merge.REPLACE && shape.rules().orderBy().isEmpty()) {
            pending.values().forEach(events -> blameEarlierPuts(events, value));
        }
    }

    /**
     * Without a rule, a flush keeps neither the place of a key's deletes among its puts nor the
     * order of puts in different partitions. Where that would decide, the earlier puts are rejected
     * too.
     */
    private void blameEarlierPuts(List<Pending> events, Object value) {
        for (List<Pending> ofKey :
                events.stream().collect(Collectors.groupingBy(e -> e.edit.key())).values()) {
            if (ofKey.stream().anyMatch(e -> value.equals(e.edit.entry().get(Entry.V)))
                    && (shape.partitionBy().contains(Entry.CITY)
                            || !ofKey.stream().allMatch(e -> e.edit.isPut()))) {
                ofKey.forEach(e -> e.badOnce |= e.edit.isPut());
            }
        }
    }

    private static Set<KeyState> step(Job job, Set<KeyState> from, Pending event, boolean maySkip) {
        Set<KeyState> to = new HashSet<>(maySkip ? from : Set.of());
        for (KeyState state : from) {
            KeyState next = job.rule.apply(state, event.edit).state();
            to.add(next);
            if (event.sparedRow) {
                to.add(job.rule.remember(state, event.edit.entry()));
            }
            if (event.remembered) {
                to.add(job.rule.remember(next, event.edit.entry()));
            }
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
                .withFailMessage("A version has only events that lose: %s", edits)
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
                        after = step(job, after, event, event.lostAtFlush);
                    }
                    Entry row = stored.get(key);
                    if (row != null) {
                        assertThat(forbiddenValues)
                                .as("forbidden for %s", row)
                                .doesNotContain(row.get(Entry.V));
                        storedValues.add(row.get(Entry.V));
                    }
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
    void dropped(Job job, List<Edit> edits) {
        check();
        doubting.remove(job);
        take(job, edits);
    }

    @Override
    void doubts(Job job) {
        if (job.rule.rules().merge() == Merge.FIRST) {
            doubting.add(job);
        }
    }

    @Override
    void flushesEarly(Job job) {
        doubting.add(job);
    }

    @Override
    void afterVersion(boolean voidsDeletes, boolean redefines) {
        states.replaceAll(
                (key, possible) ->
                        possible.stream()
                                .map(state -> voidsDeletes ? state.forgettingDeletes() : state)
                                .map(state -> state.withRow(rowOf(key)))
                                .collect(Collectors.toSet()));
        for (Job job : pending.keySet()) {
            if (redefines) {
                doubting.add(job);
            } else if (!pending.get(job).isEmpty()) {
                doubts(job);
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
                pending.get(job).stream()
                        .filter(event -> edits.stream().anyMatch(edit -> edit == event.edit))
                        .toList();
        pending.get(job).removeAll(taken);
        return taken.stream().collect(Collectors.groupingBy(event -> event.edit.key()));
    }

    private Set<KeyState> statesOf(int key) {
        return states.getOrDefault(key, Set.of(KeyState.EMPTY.withRow(rowOf(key))));
    }

    private Entry rowOf(int key) {
        return latest().containsKey(key) ? latest().get(key).get(0) : null;
    }
}
