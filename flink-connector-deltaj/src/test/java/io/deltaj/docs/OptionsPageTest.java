package io.deltaj.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.testing.DocExamples;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.description.TextElement;
import org.junit.jupiter.api.Test;

class OptionsPageTest {

    @Test
    void referenceListsExactlyTheDeclaredOptions() {
        assertThat(
                        DocExamples.page("reference/options.md")
                                .section("Table options")
                                .text()
                                .lines()
                                .filter(line -> line.startsWith("| `")))
                .containsExactlyElementsOf(
                        TableOptions.declared().stream()
                                .map(OptionsPageTest::referenceRow)
                                .toList());
    }

    private static String referenceRow(ConfigOption<?> option) {
        String description = ((TextElement) option.description().getBlocks().get(0)).getFormat();
        String byDefault =
                option.hasDefaultValue()
                        ? "`" + TableOptions.format(option.defaultValue()) + "` "
                        : "";
        return "| `%s` | %s| %s |".formatted(option.key(), byDefault, description);
    }
}
