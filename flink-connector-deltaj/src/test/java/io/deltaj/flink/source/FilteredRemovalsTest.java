package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A removal that cannot concern a reader's filter is none to that reader. */
class FilteredRemovalsTest {
    private Table table;

    @BeforeEach
    void write(@TempDir Path folder) {
        table = TestTables.create(folder, "id INT, dt STRING", TestTables.DELETION_VECTORS, "dt");
        table.append(Row.of(1, "a"), Row.of(2, "a"), Row.of(30, "c"), Row.of(31, "c"));
    }

    /** A bare remove has neither partition values nor statistics. */
    private List<Action> overwrite(String partition, boolean bare, Row... rows) {
        List<Action> actions = new ArrayList<>(table.write(List.of(rows)));
        for (AddFile file : table.files()) {
            if (file.partitionValues().containsValue(partition)) {
                actions.add(bare ? bareRemove(file) : file.remove(1, true));
            }
        }
        return actions;
    }

    private static RemoveFile bareRemove(AddFile file) {
        return new RemoveFile(
                file.path(),
                1L,
                true,
                false,
                Map.of(),
                null,
                null,
                Map.of(),
                file.deletionVector(),
                null,
                null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamGoesOnUntilItsOwnRowsAreRemoved(boolean bare) throws Exception {
        table.commit("WRITE", overwrite("a", bare, Row.of(3, "a"), Row.of(4, "a")));
        table.delete(row -> row.getField(0).equals(3));
        table.commit("WRITE", overwrite("a", bare, Row.of(5, "a"), Row.of(40, "d")));
        table.commit("DELETE", overwrite("a", bare));
        table.append(Row.of(50, "e"));
        List<String> filters = List.of("dt >= 'c'", "id >= 30", "dt <> 'a' AND id > 0");

        for (String filter : filters) {
            assertThat(read(source(table).startVersion(1).filter(filter)))
                    .containsExactly("30, c", "31, c", "40, d", "50, e");
        }
        long version = table.commit("WRITE", overwrite("c", bare, Row.of(32, "c")));
        for (String filter : filters) {
            assertThatThrownBy(() -> read(source(table).startVersion(1).filter(filter)))
                    .hasMessageContaining("version %s (WRITE) changes rows", version);
        }
    }

    @Test
    void aRewriteOutsideTheFilterDoesNotTurnADeleteIntoAnUpdate() throws Exception {
        List<Action> actions = overwrite("a", false, Row.of(2, "a"));
        actions.addAll(overwrite("c", false));
        table.commit("DELETE", actions);
        table.append(Row.of(50, "e"));

        assertThat(
                        read(
                                source(table)
                                        .startVersion(2)
                                        .filter("dt >= 'c'")
                                        .onChangeCommit(OnChangeCommit.IGNORE_DELETES)))
                .containsExactly("50, e");
    }

    @Test
    void aChangelogFindsThePartitionThatARemoveLeavesOut() throws Exception {
        table.commit("WRITE", overwrite("a", true, Row.of(3, "a")));
        table.commit("WRITE", overwrite("c", true, Row.of(31, "c")));
        DeltaSourceBuilder changelog = source(table).changes(ChangeMode.CHANGELOG).startVersion(2);

        assertThat(read(changelog)).containsExactly("-D 1, a", "-D 2, a", "3, a", "-D 30, c");
        assertThat(read(changelog.filter("dt >= 'c'"))).containsExactly("-D 30, c");
    }
}
