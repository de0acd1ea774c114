package io.deltaj;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DocExamples;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

class ReadmeTest {
    @Test
    void exampleStreamsTheRowsThatItInserted(@TempDir Path folder) {
        var statements = Sql.runPage(DocExamples.page("../README.md").replace("/data", folder));

        assertThat(statements.get(statements.size() - 1).getValue())
                .isNotEmpty()
                .isSubsetOf("1, Oslo", "2, Rome");
    }
}
