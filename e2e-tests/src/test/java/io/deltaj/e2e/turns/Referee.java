package io.deltaj.e2e.turns;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;

import java.util.ArrayList;
import java.util.List;

/** Compares what an engine reads with the model. */
final class Referee {
    private Referee() {}

    /** Reads all rows and, in the same query, those that a filter's pruning must leave. */
    static void checkRows(Player reader, String from, Model model, Condition filter) {
        List<List<Object>> expected = new ArrayList<>();
        for (List<Object> row : model.rows) {
            expected.add(tagged(false, row));
            if (filter.matches(reader, model, row)) {
                expected.add(tagged(true, row));
            }
        }
        List<String> actual =
                reader.run(
                        "SELECT FALSE AS filtered, * FROM %s UNION ALL SELECT TRUE, %s FROM %1$s WHERE %s"
                                .formatted(from, Player.names(model.columns), filter.sql(reader)));

        assertThat(actual)
                .as("the rows that %s reads", reader)
                .containsExactlyInAnyOrderElementsOf(Spark.lines(expected));
    }

    /** The earlier rows plus the feed's insertions must be the later rows plus its deletions. */
    static void checkChanges(Player reader, long firstVersion, Model before, Model after) {
        List<String> changes =
                reader.run(
                        "SELECT _change_type IN ('insert', 'update_postimage') AS added, %s FROM %s"
                                .formatted(
                                        Player.names(after.columns),
                                        reader.changesFrom(firstVersion)));
        List<String> entered = new ArrayList<>(Spark.lines(before.rows));
        List<String> accounted = new ArrayList<>(Spark.lines(after.rows));
        for (String change : changes) {
            String row = '[' + change.substring(change.indexOf(',') + 1);
            (change.startsWith("[true") ? entered : accounted).add(row);
        }

        assertThat(entered)
                .as("the earlier rows plus the insertions, in %s's changes %s", reader, changes)
                .containsExactlyInAnyOrderElementsOf(accounted);
    }

    private static List<Object> tagged(boolean filtered, List<Object> row) {
        List<Object> tagged = new ArrayList<>(row);
        tagged.add(0, filtered);
        return tagged;
    }
}
