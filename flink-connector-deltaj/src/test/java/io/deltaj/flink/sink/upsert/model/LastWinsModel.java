package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.TestTables.Table;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Plain upserts, where a key's last edit decides. */
final class LastWinsModel extends Model {
    LastWinsModel(Shape shape, Table table) {
        super(shape, table);
    }

    @Override
    Set<Integer> apply(
            Job job, List<Edit> edits, Map<Integer, List<Entry>> rows, List<Entry> actual) {
        for (Edit edit : edits) {
            rows.compute(edit.key(), (key, old) -> edit.isPut() ? List.of(edit.entry()) : null);
        }
        return Set.of();
    }

    @Override
    void unversioned(Job job, List<Edit> edits) {
        assertThat(job).as("a job that left out %s", edits).isInstanceOf(BatchJobs.class);
        Map<Integer, Edit> last = new HashMap<>();
        edits.forEach(edit -> last.put(edit.key(), edit));
        assertThat(last.values())
                .as("edits that were never committed")
                .noneMatch(edit -> edit.isPut() || latest().containsKey(edit.key()));
    }
}
