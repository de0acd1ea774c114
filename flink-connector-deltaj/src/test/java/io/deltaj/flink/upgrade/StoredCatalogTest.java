package io.deltaj.flink.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.source.DeltaOffset;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Reads what earlier releases have stored outside of Flink's state. */
class StoredCatalogTest {
    @TempDir private Path folder;

    @ParameterizedTest
    @MethodSource("io.deltaj.flink.upgrade.Generation#all")
    void everyPartOfADefinitionIsStillThere(Generation generation) throws Exception {
        generation.copy(Generation.WAREHOUSE, folder);
        Sql sql = Sql.with(folder, Map.of());

        var database = sql.tables().getCatalog("lake").orElseThrow().getDatabase("city");
        assertThat(database.getComment()).isEqualTo("Dispatch");
        assertThat(database.getProperties()).containsEntry("team", "night");
        assertThat(sql.rows("SHOW CREATE TABLE city.calls").get(0))
                .contains(
                        "`placed` TIMESTAMP(3)",
                        "`next` AS `id` + 1",
                        "`version` BIGINT METADATA FROM '_commit_version' VIRTUAL",
                        "WATERMARK FOR `placed` AS `placed` - INTERVAL '5' SECOND",
                        "CONSTRAINT `pk` PRIMARY KEY (`id`) NOT ENFORCED",
                        "'parquet.compression' = 'zstd'");
    }

    @Test
    void aDatabaseOfALaterReleaseIsRefused() throws Exception {
        Path database = Files.createDirectory(folder.resolve("city.db"));
        Files.writeString(database.resolve("_deltaj_database.json"), "{\"version\":2}");

        assertThat(Sql.batch(folder).error("ALTER DATABASE city SET ('team' = 'day')"))
                .contains("city.db", "Upgrade deltaj");
    }

    @Test
    void anOffsetOfTheFirstReleaseKeepsItsMeaning() {
        String json =
                "{\"tableId\":\"t\",\"phase\":\"snapshot\",\"version\":7,\"position\":{\"part\":\"rows\",\"time\":1,\"path\":\"a.parquet\",\"byte\":4,\"row\":9}}";

        DeltaOffset offset = DeltaOffset.fromJson(json);

        assertThat(offset.getVersion()).isEqualTo(7);
        assertThat(offset.isInSnapshot()).isTrue();
        assertThat(offset.toJson()).isEqualTo(json);
    }
}
