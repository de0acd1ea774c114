package io.deltaj.e2e.sync;

import io.deltaj.testing.DocExamples;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;

/** The connector's settings and the job's statements, as the manual prints them. */
final class Recipe {
    private static final DocExamples PAGE = DocExamples.page("sync/debezium.md");

    private Recipe() {}

    static Map<String, String> connectorSettings() {
        return PAGE.section("Set up Debezium")
                .blocks("properties")
                .get(0)
                .lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    /** The job commits its offsets for the group, which tells how far it has come. */
    static String[] statements(String kafka, String topicPattern, String group, Path warehouse) {
        DocExamples job =
                PAGE.section("Start the job")
                        .replace(
                                "'localhost:9092'",
                                "'%s', 'properties.group.id' = '%s'".formatted(kafka, group))
                        .replace("shop\\..*", topicPattern)
                        .replace("/data/lake", warehouse)
                        .replace("'10 s'", "'1 s'")
                        .replace("'1 min'", "'1 s'");
        return Arrays.stream(String.join("", job.blocks("sql")).split(";\n"))
                .map(
                        statement ->
                                statement
                                        .strip()
                                        .replaceFirst("^SET '(.*)' = '(.*)'$", "SET $1=$2"))
                .toArray(String[]::new);
    }
}
