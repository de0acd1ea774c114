package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class ChangingRowsPageTest {

    @Test
    void examplesDoWhatThePageSays(@TempDir Path data) {
        var results = Sql.runPage(DocExamples.page("changing-rows.md").replace("/data", data));

        assertThat(results)
                .filteredOn(result -> result.getKey().startsWith("SELECT"))
                .map(Map.Entry::getValue)
                .containsExactly(
                        List.of("1, 135, Oslo", "3, 605, Rome"),
                        List.of("5, 60, Bern", "6, 70, Oslo"),
                        List.of("5, 60, Bern, 5", "6, 70, Oslo, 5"),
                        List.of("Bern, 60", "Oslo, 70"));
        assertThat(TestTables.open(data.resolve("lake/default.db/calls")).files()).isEmpty();
    }
}
