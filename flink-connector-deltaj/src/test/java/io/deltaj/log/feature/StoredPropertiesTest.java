package io.deltaj.log.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.AlterTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Only what Spark accepts is stored, and what an earlier release stored is mended. */
class StoredPropertiesTest {
    private static final String MANIFESTS = "delta.compatibility.symlinkFormatManifest.enabled";
    private static final String LOG_RETENTION = "delta.logRetentionDuration";
    private static final String FILE_RETENTION = "delta.deletedFileRetentionDuration";
    private static final String STATS_COLUMNS = "delta.dataSkippingStatsColumns";
    private static final StructType SCHEMA =
            Schemas.of("id INT, `a-b` INT, ok BOOLEAN, s ROW<x INT, tags ARRAY<INT>>");

    @TempDir Path folder;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
"""
delta.checkpointPolicy             | V2                  | v2
delta.appendOnly                   | ' FALSE '           | false
delta.checkpointInterval           | ' +5'               | 5
delta.columnMapping.mode           | NONE                | none
delta.isolationLevel               | 'serializable '     | Serializable
delta.isolationLevel               | writeserializable   |
delta.autoOptimize.autoCompact     | auto                | true
delta.parquet.compression.codec    | ZSTD                | zstd
delta.logRetentionDuration         | ' 2 Weeks 1 day'    | 2 Weeks 1 day
delta.logRetentionDuration         | 1 week+2 days       | interval 9 days
delta.logRetentionDuration         | 5000000000 days     | interval 99999999 days
delta.deletedFileRetentionDuration | interval 1.5 days   | interval 36 hours
delta.sampleRetentionDuration      | 1.5 seconds         | 1.5 seconds
delta.dataSkippingStatsColumns     | id, a-b             | id,`a-b`
delta.dataSkippingStatsColumns     | s.x, id, ID, s      | id,s
delta.dataSkippingStatsColumns     | s.tags, `a-b`       | s.tags, `a-b`
deltaj.expression-time-zone        | ' europe/oslo'      | Europe/Oslo
""")
    void valueIsStoredAsSparkReadsItOnEveryWayIn(String key, String typed, String stored) {
        Map<String, String> declared = Map.of(key, typed);
        DeltaLog altered = existing("altered", Map.of());
        DeltaLog committed = existing("committed", Map.of());
        DeltaLog released = existing("released", declared);

        new AlterTable(altered).setProperties(declared).commit();
        Transaction.start(committed)
                .commit(List.of(metadata(committed).withProperty(key, typed)), Operation.of("SET"));
        new AlterTable(released).setDescription("unrelated").commit();

        for (Metadata result :
                List.of(
                        define(declared),
                        metadata(altered),
                        metadata(committed),
                        metadata(released),
                        MetadataRules.restore(
                                metadata(released),
                                released.getSnapshotForVersionAsOf(0).getMetadata()))) {
            assertThat(result.configuration().get(key)).isEqualTo(stored);
            assertThat(MetadataRules.complete("/t", result, result)).isEqualTo(result);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
"""
delta.logRetentionDuration         | 1 day     | keep its log for less time
delta.deletedFileRetentionDuration | 31 days   | keep its log for less time
delta.dataSkippingStatsColumns     | id, ok    | cannot skip files by `ok`
delta.dataSkippingStatsColumns     | id, gone  | no data column `gone`
delta.dataSkippingStatsColumns     | id,       | not a list of columns
delta.feature.collations           | supported | Spark cannot write
deltaj.expression-time-zone        | Oslo      | Europe/Oslo
delta.compatibility.symlinkFormatManifest.enabled | true | does not update symlink manifests
""")
    void whatSparkRefusesIsRefused(String key, String value, String cause) {
        DeltaLog log = existing("t", Map.of());

        assertThatThrownBy(() -> define(Map.of(key, value))).hasMessageContainingAll("/t", cause);
        assertThatThrownBy(() -> new AlterTable(log).setProperties(Map.of(key, value)).commit())
                .hasMessageContainingAll(log.getPath(), cause);
    }

    @Test
    void twoSpellingsOfOneKeyMustAgree() {
        assertThatThrownBy(
                        () ->
                                define(
                                        Map.of(
                                                "delta.appendOnly",
                                                "true",
                                                "DELTA.APPENDONLY",
                                                "false")))
                .hasMessageContaining("Keep one");
    }

    @Test
    void retentionsAreComparedOnlyWhenOneChanges() {
        DeltaLog released = existing("released", Map.of(LOG_RETENTION, "1.5 days"));
        DeltaLog brief = existing("brief", Map.of(LOG_RETENTION, "1 day", FILE_RETENTION, "1 day"));

        assertThat(new AlterTable(released).setDescription("unrelated").commit()).isPresent();
        assertThatThrownBy(
                        () ->
                                new AlterTable(brief)
                                        .unsetProperties(Set.of(FILE_RETENTION))
                                        .commit())
                .hasMessageContainingAll("interval 1 days", "interval 7 days");
    }

    @Test
    void storedListOfIndexedColumnsLosesWhatSparkRefuses() {
        Metadata released = Metadata.of(SCHEMA, List.of(), Map.of(STATS_COLUMNS, "ok, id, s"));

        Metadata overwritten =
                NewTable.replacing(
                        "/t",
                        released,
                        Schemas.of("id INT, ok BOOLEAN"),
                        List.of(),
                        released.configuration());

        assertThat(overwritten.configuration()).containsEntry(STATS_COLUMNS, "id");
    }

    @Test
    void otherEnginesKeysAndValuesAreKept() {
        Map<String, String> foreign =
                Map.of("delta.hover", " X ", "delta.randomPrefixLength", "99");
        DeltaLog log = existing("t", foreign);

        new AlterTable(log).setDescription("unrelated").commit();

        assertThat(metadata(log).configuration()).isEqualTo(foreign);
    }

    @Test
    void formerNameOfTheChangeFeedCounts() {
        Metadata legacy = define(Map.of("delta.enableChangeDataCapture", "true"));

        assertThat(TableFeature.CHANGE_DATA_FEED.isActive(ProtocolUpgrade.lowest(legacy), legacy))
                .isTrue();
        assertThat(
                        TableProperty.CHANGE_DATA_FEED.get(
                                legacy.withProperty("delta.enableChangeDataFeed", "false")))
                .isFalse();
    }

    @Test
    void tableWithManifestsTakesNoFilesUntilTheyAreTurnedOff() {
        DeltaLog log = existing("t", Map.of(MANIFESTS, "true"));

        assertThatThrownBy(() -> append(log)).hasMessageContainingAll(log.getPath(), MANIFESTS);
        assertThatThrownBy(
                        () ->
                                Transaction.start(log)
                                        .commit(
                                                List.of(RawLog.add("old").remove(1, false)),
                                                Operation.of("OPTIMIZE")))
                .hasMessageContaining(MANIFESTS);
        for (Map<String, String> rival :
                List.of(
                        Map.of("delta.enableDeletionVectors", "true"),
                        Map.of("delta.columnMapping.mode", "name"))) {
            assertThatThrownBy(() -> new AlterTable(log).setProperties(rival).commit())
                    .hasMessageContainingAll("cannot have both", MANIFESTS);
        }

        new AlterTable(log).setProperties(Map.of(MANIFESTS, "false")).commit();
        append(log);

        assertThat(RawLog.paths(log.update())).containsExactly("new");
    }

    @Test
    void tableThatIsAlsoHudiTakesNoFiles() {
        DeltaLog log = existing("t", Map.of("delta.universalFormat.enabledFormats", "hudi"));

        assertThatThrownBy(() -> append(log)).hasMessageContaining("its metadata for hudi");
    }

    @Test
    void tableWithACommitCoordinatorIsNotRead() {
        Protocol protocol = new Protocol(1, 7, Set.of(), Set.of("coordinatedCommits-preview"));
        RawLog raw = new RawLog(folder).commit(protocol, Metadata.of(SCHEMA));

        assertThatThrownBy(() -> raw.open().update())
                .hasMessageContainingAll(
                        "Cannot read", "coordinatedCommits-preview", "coordinator");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
"""
DELTA.CHECKPOINTPOLICY           | V2                | true
delta.checkpointPolicy           | classic           | false
delta.appendOnly                 | FALSE             | true
delta.appendOnly                 | true              | false
delta.logRetentionDuration       | interval 14 days  | true
delta.isolationLevel             | WriteSerializable | true
delta.constraints.Word           | (`A-B`>id)        | true
delta.constraints.word           | `a-b` >= id       | false
delta.constraints.other          | `a-b` > id        | false
delta.dataSkippingStatsColumns   | S,ID              | true
delta.feature.v2Checkpoint       | supported         | true
delta.feature.deletionVectors    | supported         | false
delta.minWriterVersion           | 4                 | true
deltaj.expression-time-zone      | UTC               | false
""")
    void declaredPropertyIsComparedByItsMeaning(String key, String value, boolean inEffect) {
        Metadata table =
                define(
                        Map.of(
                                "delta.checkpointPolicy",
                                "v2",
                                "delta.constraints.word",
                                "`a-b` > id",
                                LOG_RETENTION,
                                "2 weeks",
                                STATS_COLUMNS,
                                "id, s"));

        assertThat(
                        DeclaredProperties.isInEffect(
                                "/t", ProtocolUpgrade.lowest(table), table, key, value))
                .isEqualTo(inEffect);
    }

    /** Returns a table that has these properties exactly as they are spelt here. */
    private DeltaLog existing(String name, Map<String, String> properties) {
        Metadata metadata = Metadata.of(SCHEMA, List.of(), properties);
        return new RawLog(folder.resolve(name))
                .commit(ProtocolUpgrade.lowest(metadata), metadata)
                .open();
    }

    private static Metadata define(Map<String, String> properties) {
        return NewTable.metadata("/t", SCHEMA, List.of(), properties);
    }

    private static Metadata metadata(DeltaLog log) {
        return log.update().getMetadata();
    }

    private static void append(DeltaLog log) {
        Transaction.start(log).commit(List.of(RawLog.add("new")), Operation.of("WRITE"));
    }
}
