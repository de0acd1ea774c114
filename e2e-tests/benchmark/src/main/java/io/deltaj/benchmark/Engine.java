package io.deltaj.benchmark;

import org.jspecify.annotations.Nullable;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The systems under comparison, each with the settings under which it does best, and Snappy. */
public enum Engine {
    DELTAJ("deltaj", "deltaj"),
    ICEBERG("Iceberg", "iceberg"),
    /** Never compacts or spills, which is Paimon's fastest way to write. */
    PAIMON("Paimon", "paimon"),
    /** Compacts as it writes, which is Paimon's fastest way to read a keyed table. */
    PAIMON_DV("Paimon with deletion vectors", "paimon"),
    FILESYSTEM("filesystem", "filesystem");

    public final String title;
    final String jars;

    Engine(String title, String jars) {
        this.title = title;
        this.jars = jars;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Every system is handed the flights by deltaj, outside the timed statements. */
    List<String> jarFolders() {
        return this == DELTAJ ? List.of(jars) : List.of(jars, "hadoop", DELTAJ.jars);
    }

    boolean runs(Scenario scenario) {
        return scenario.rule().isKnownTo(this)
                && this != (scenario.keyed() ? FILESYSTEM : PAIMON_DV);
    }

    /** Returns the statements after which {@code <name>.db.t} is a scenario's table in a folder. */
    List<String> declare(String name, Path folder, Scenario scenario) {
        return declare(
                name,
                folder,
                scenario.columns(),
                scenario.partition(),
                scenario.keyed(),
                Cluster.PARALLELISM,
                scenario.rule());
    }

    /** The same, for a keyed table that a number of writers fill. */
    public List<String> declareKeyed(String name, Path folder, String columns, int writers) {
        return declare(name, folder, columns, null, true, writers, Rule.NONE);
    }

    private List<String> declare(
            String name,
            Path folder,
            String columns,
            @Nullable String partition,
            boolean keyed,
            int writers,
            Rule rule) {
        List<String> properties = new ArrayList<>(rule.properties(this));
        properties.add(options(folder, keyed, writers));
        String catalog =
                switch (this) {
                    case DELTAJ -> "'type' = 'deltaj', 'warehouse' = '%s'";
                    case ICEBERG ->
                            "'type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' ="
                                    + " 'file://%s'";
                    case PAIMON, PAIMON_DV -> "'type' = 'paimon', 'warehouse' = 'file://%s'";
                    case FILESYSTEM -> "'type' = 'generic_in_memory'";
                };
        return List.of(
                "CREATE CATALOG "
                        + name
                        + " WITH ("
                        + catalog.replace("%s", folder.toString())
                        + ")",
                "CREATE DATABASE IF NOT EXISTS " + name + ".db",
                "CREATE TABLE IF NOT EXISTS %s.db.t (%s%s) %s WITH (%s)"
                        .formatted(
                                name,
                                rule.tableColumns(columns),
                                keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "",
                                partition == null ? "" : "PARTITIONED BY (" + partition + ")",
                                String.join(", ", properties)));
    }

    /** Returns the table property with which the system writes files of changes, if it can. */
    public Optional<String> changeFeed() {
        return switch (this) {
            case DELTAJ -> Optional.of("'delta.enableChangeDataFeed' = 'true'");
            case PAIMON_DV -> Optional.of("'changelog-producer' = 'lookup'");
            case ICEBERG, PAIMON, FILESYSTEM -> Optional.empty();
        };
    }

    /** Returns the hint for loading distinct keys, which spares Iceberg a delete for each. */
    public String loadHint() {
        return this == ICEBERG ? "/*+ OPTIONS('upsert-enabled' = 'false') */" : "";
    }

    /** Splits are small enough to keep both readers busy on the smallest table. */
    private String options(Path folder, boolean keyed, int writers) {
        String paimon =
                "'file.format' = 'parquet', 'file.compression' = 'snappy', 'scan.infer-parallelism'"
                        + " = 'false', 'source.split.target-size' = '16 mb', 'bucket' = '"
                        + (keyed ? writers : -1)
                        + "', ";
        return switch (this) {
            case DELTAJ -> "'parquet.compression' = 'snappy'";
            case ICEBERG ->
                    "'write.parquet.compression-codec' = 'snappy', 'read.split.target-size' = '16777216', "
                            + (keyed
                                    ? "'write.upsert.enabled' = 'true'"
                                    : "'write.distribution-mode' = 'none'");
            case PAIMON -> paimon + "'write-only' = 'true', 'write-max-writers-to-spill' = '64'";
            case PAIMON_DV -> paimon + "'deletion-vectors.enabled' = 'true'";
            case FILESYSTEM ->
                    "'connector' = 'filesystem', 'format' = 'parquet', 'path' = '"
                            + folder
                            + "', 'parquet.compression' = 'SNAPPY', 'parquet.utc-timezone' ="
                            + " 'true', 'parquet.write.int64.timestamp' = 'true',"
                            + " 'parquet.timestamp.time.unit' = 'micros'";
        };
    }
}
