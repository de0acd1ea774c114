package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

class ReadmeTest {
    @Test
    void theExampleStreamsItsRowsAndThenTheirChanges(@TempDir Path folder) {
        var statements = Sql.runPage(DocExamples.page("../README.md").replace("/data", folder));
        String query = statements.get(statements.size() - 1).getKey();
        Sql sql = Sql.streaming(folder.resolve("lake"));

        try (Sql.Running rows = sql.follow(query)) {
            assertThat(rows.take(2)).containsExactlyInAnyOrder("1, Oslo", "2, Rome");
            sql.run("INSERT INTO calls VALUES (2, 'Lima')");
            assertThat(rows.take(2)).containsExactly("-U 2, Rome", "+U 2, Lima");
        }
    }
}
