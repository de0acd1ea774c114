package io.deltaj.e2e.turns;

import static org.assertj.core.api.Assertions.assertThat;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.deltaj.log.DeltaLog;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Spark's VACUUM keeps a file only if the log spells its path exactly as Spark would. */
class SparkVacuumIT {
    @TempDir Path warehouse;

    @Test
    void everyPartitionValueIsSpelledAsSparkSpellsItAndSurvivesItsVacuum() {
        Path folder = warehouse.resolve("default.db/t");
        Player deltaj = new DeltajEngine(warehouse, "t", new ArrayList<>());
        Player spark = new SparkEngine(folder, new ArrayList<>());
        List<String> values =
                Stream.of(
                                Awkward.STRINGS.stream().filter(text -> text.length() < 30),
                                Stream.of(range(1, 64), range(64, 128), range(128, 192)))
                        .flatMap(strings -> strings)
                        .toList();
        deltaj.run(
                "CREATE TABLE t (id INT, `größe%` STRING) PARTITIONED BY (`größe%`) WITH ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2')");
        insert(deltaj, values, "(1), (2)");
        deltaj.run("DELETE FROM t WHERE id = 1");
        Set<String> ours = folders(folder);

        insert(spark, values, "(3)");
        spark.vacuum();

        assertThat(folders(folder)).isEqualTo(ours).contains("größe%2525=Zürich");
        assertThat(spark.run("SELECT id, COUNT(*) FROM " + spark.table + " GROUP BY id"))
                .containsExactly("[2," + values.size() + "]", "[3," + values.size() + "]");
    }

    private static String range(int first, int end) {
        return IntStream.range(first, end).mapToObj(Character::toString).collect(joining());
    }

    private static void insert(Player engine, List<String> values, String ids) {
        String rows =
                values.stream()
                        .map(value -> "(" + engine.literal(ColumnType.STRING, value) + ")")
                        .collect(joining(", "));
        engine.run(
                "INSERT INTO %s SELECT * FROM (VALUES %s) AS ids (id), (VALUES %s) AS texts (p)"
                        .formatted(engine.table, ids, rows));
    }

    private static Set<String> folders(Path table) {
        return DeltaLog.forTable(table.toString()).update().getAllFiles().stream()
                .map(file -> file.path().substring(0, file.path().indexOf('/')))
                .collect(toSet());
    }
}
