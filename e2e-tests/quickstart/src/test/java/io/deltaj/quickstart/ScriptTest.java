package io.deltaj.quickstart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

class ScriptTest {
    @TempDir Path folder;

    @Test
    void semicolonsInTextCommentsAndStatementSetsEndNothing() throws Exception {
        String set =
                "EXECUTE STATEMENT SET BEGIN INSERT INTO a VALUES (1); INSERT INTO a SELECT CASE"
                        + " WHEN b THEN 1 END; END;";
        Path file =
                Files.writeString(
                        folder.resolve("a.sql"),
                        "-- it's; one\nSELECT 'a;''b', `c;` /* ; */;;\n"
                                + set
                                + "\nSELECT 2\n-- done");

        assertThat(Script.read(file))
                .containsExactly(
                        new Script.Statement("-- it's; one\nSELECT 'a;''b', `c;` /* ; */;", 2),
                        new Script.Statement(set, 3),
                        new Script.Statement("SELECT 2\n-- done", 4));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsWhatWindowsEditorsSave(String charset) throws Exception {
        Path file =
                Files.writeString(
                        folder.resolve("a.sql"),
                        "\uFEFF\r\nSELECT\r\n'é';\r\n",
                        Charset.forName(charset));

        assertThat(Script.read(file)).containsExactly(new Script.Statement("SELECT\n'é';", 2));
    }

    @Test
    void refusesToGuessAnEncoding() throws Exception {
        Path file =
                Files.writeString(
                        folder.resolve("a.sql"), "SELECT 'é';", StandardCharsets.ISO_8859_1);

        assertThatIOException()
                .isThrownBy(() -> Script.read(file))
                .withMessageContaining("Save it as UTF-8");
    }
}
