package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class SqlDocsTest {
    @TempDir Path data;

    private List<List<String>> queryResults(String page) {
        DocExamples examples =
                DocExamples.page(page).replace("/data", data).replace("'1 s'", "'100 ms'");
        return Sql.runPage(examples).stream()
                .filter(result -> result.getKey().startsWith("SELECT"))
                .map(Map.Entry::getValue)
                .toList();
    }

    @Test
    void theSqlGuideRuns() {
        List<List<String>> results = queryResults("sql.md");
        assertThat(results.subList(0, 4))
                .containsExactly(
                        List.of("1, 2", "3, 10"),
                        List.of("1", "2"),
                        List.of("3", "4"),
                        List.of("1, insert, 1", "2, insert, 1", "3, insert, 2", "4, insert, 3"));
        assertThat(results.subList(4, results.size()))
                .isNotEmpty()
                .allMatch(rows -> rows.size() == 1);
        assertThat(TestTables.open(data.resolve("long_calls")).lines())
                .containsExactly("[1,130]", "[3,600]");
    }

    @Test
    void theCatalogGuideRuns() {
        assertThat(queryResults("catalog.md"))
                .containsExactly(
                        List.of("Oslo, 130", "Rome, 45"),
                        List.of(
                                "1, Oslo, 130, 2, 1970-01-01T00:00:00Z",
                                "2, Rome, 45, 0, 1970-01-01T00:00:30Z"),
                        List.of("1, insert, 1", "2, insert, 1"));
        assertThat(data.resolve("lake/support.db").toFile().list()).containsExactly("calls");
    }
}
