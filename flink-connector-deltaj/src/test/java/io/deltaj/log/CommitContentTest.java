package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.commit;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.Set;

class CommitContentTest extends TransactionTestBase {
    private static final AddFile OSLO = file("oslo", "Oslo");

    @Test
    void historyDescribesTheCommitAsSparkDoes() {
        LogOnlyTable table = create(Map.of());
        Operation operation =
                Operation.of("WRITE")
                        .withParameter("mode", "Append")
                        .withParameter("partitionBy", List.of("city"))
                        .withMetric("numFiles", 1)
                        .withUserMetadata("nightly");

        table.begin().commit(List.of(OSLO), operation, "My App/1");

        CommitInfo info = table.log().getCommitInfoAt(1);
        assertThat(table.latest().getProtocol()).isEqualTo(Protocol.of(1, 2));
        assertThat(info.fields())
                .containsEntry(
                        "operationParameters",
                        Map.of("mode", "Append", "partitionBy", "[\"city\"]"))
                .containsEntry("operationMetrics", Map.of("numFiles", "1"))
                .containsEntry("readVersion", 0L)
                .containsEntry("isBlindAppend", true)
                .containsEntry("isolationLevel", "WriteSerializable")
                .containsEntry("userMetadata", "nightly");
        assertThat(info.engineInfo()).startsWith("My-App/1 deltaj");
        assertThat(info.txnId()).isNotEqualTo(table.log().getCommitInfoAt(0).txnId());
    }

    @Test
    void invalidActionsAreRefused() {
        LogOnlyTable table = create(Map.of());
        Metadata metadata = table.latest().getMetadata();
        var vector = new DeletionVectorDescriptor("i", "00000", null, 4, 1);

        assertRefused(table, "a b twice", file("a%20b", "x"), file("a%20%62", "y"));
        assertRefused(table, "both adds and removes", OSLO, OSLO.remove(1, true));
        assertRefused(table, "x twice", SetTransaction.of("x", 1), SetTransaction.of("x", 2));
        assertRefused(table, "one Metadata too many", metadata, metadata);
        assertRefused(table, "one CommitInfo too many", CommitInfo.of(1, "WRITE"));
        assertRefused(table, "partitioned by [city]", AddFile.of("f", Map.of(), 1, 1));
        assertRefused(table, "delta.enableDeletionVectors", OSLO.withDeletionVector(vector));
        assertRefused(table, "delta.feature.domainMetadata", DomainMetadata.of("mine", "{}"));
        assertRefused(table, "belongs to the protocol", DomainMetadata.of(RowIds.DOMAIN, "{}"));
        assertRefused(table, "warp", new Protocol(1, 7, Set.of(), Set.of("warp")));
        assertRefused(
                table, "'delta.appendOnly'?", metadata.withProperty("delta.apendOnly", "true"));
        assertRefused(table, "idd", metadata.withProperty("delta.constraints.c", "idd > 0"));
        assertRefused(
                table, "`idd`", metadata.withProperty("delta.dataSkippingStatsColumns", "idd"));
        assertRefused(open(folder.resolve("none")), "updateMetadata", OSLO);
    }

    @Test
    void transactionCommitsOnce() {
        Transaction transaction = create(Map.of()).begin();
        commit(transaction, OSLO);

        assertThatThrownBy(() -> commit(transaction, OSLO)).hasMessageContaining("is over");
    }

    @Test
    void appendOnlyTableMayBeCompactedButLosesNoRow() {
        LogOnlyTable table = create(Map.of("delta.appendOnly", "true"));
        table.commit(OSLO);
        Metadata lifted = table.latest().getMetadata().withConfiguration(Map.of());

        assertRefused(table, "append-only", OSLO.remove(1, true));
        assertRefused(table, "append-only", lifted, OSLO.remove(1, true));
        table.commit(OSLO.remove(1, false), file("packed", "Oslo").withDataChange(false));
        assertThat(table.paths()).containsExactly("packed");
    }

    @Test
    void appendOnlyPropertyHoldsWithoutItsFeature() {
        Metadata metadata = LogOnlyTable.definition(Map.of("delta.appendOnly", "true"));
        new RawLog(folder).commit(Protocol.of(1, 1), metadata, OSLO);

        assertRefused(open(folder), "append-only", OSLO.remove(1, true));
    }

    @Test
    void schemaThatOldFilesDoNotFitNeedsThemAllRemoved() {
        LogOnlyTable table = create(Map.of());
        table.commit(OSLO, file("rome", "Rome"));
        String id = table.latest().getMetadata().id();
        Metadata other =
                Metadata.of(Schemas.of("id STRING, city STRING"), List.of("city"), Map.of());

        assertRefused(table, "`id` changes from integer to string", other, OSLO.remove(1, true));
        table.commit(other, OSLO.remove(1, true), file("rome", "Rome").remove(1, true));

        assertThat(table.latest().getSchema()).isEqualTo(other.schema());
        assertThat(table.latest().getMetadata().id()).isEqualTo(id);
    }

    @Test
    void schemaWithoutItsPhysicalNamesCannotHideTheData() {
        LogOnlyTable table = create(Map.of());
        table.commit(OSLO);
        table.set("delta.columnMapping.mode", "name");
        Metadata metadata = table.latest().getMetadata();

        assertRefused(
                table,
                "replaced by an empty one",
                metadata.withSchema(Schemas.of("id INT").add(metadata.schema().get(1))));
    }

    @Test
    void mergedTimestampColumnBringsItsFeatureInTheSameCommit() {
        LogOnlyTable table = create(Map.of("owner", "ana"));
        Metadata before = table.latest().getMetadata();

        table.commit(MetadataRules.merge("t", before, Schemas.of("seen TIMESTAMP NOT NULL")), OSLO);

        assertThat(table.latest().getVersion()).isEqualTo(1);
        assertThat(table.latest().getProtocol().readerFeatures()).containsExactly("timestampNtz");
        assertThat(table.latest().getMetadata())
                .isEqualTo(before.withSchema(Schemas.of("id INT, city STRING, seen TIMESTAMP")));
    }

    @Test
    void rowIdsAreAssignedAgainAfterALostRace() {
        LogOnlyTable table = create(Map.of("delta.enableRowTracking", "true"));
        Transaction loser = table.begin();
        table.commit(file("a", "Oslo"), file("b", "Oslo"));

        commit(loser, file("c", "Oslo"));

        assertThat(rowIds(table)).containsExactly("a 0 1", "b 10 1", "c 20 2");
        assertThat(table.latest().domainMetadata().get(RowIds.DOMAIN).configuration())
                .isEqualTo("{\"rowIdHighWaterMark\":29}");
    }

    @Test
    void commitClaimsPreservedRowIdsOnlyWhenTold() {
        LogOnlyTable table = create(Map.of("delta.enableRowTracking", "true"));
        table.commit(OSLO);
        table.commit(OSLO.remove(1, true), file("a", "Oslo"));
        commit(table.begin().preservesRowIds(), file("a", "Oslo").remove(1, true), file("b", "x"));

        assertThat(List.of(1, 2, 3))
                .map(version -> table.log().getCommitInfoAt(version).textMap("tags"))
                .map(tags -> tags.get("delta.rowTracking.preserved"))
                .containsExactly("true", "false", "true");
    }

    @Test
    void enablingRowTrackingNumbersExistingFilesOrIsRefused() {
        LogOnlyTable table = create(Map.of());
        AddFile uncounted = file("uncounted", "Oslo").withStats(null);
        table.commit(OSLO, uncounted);

        assertThatThrownBy(() -> table.set("delta.enableRowTracking", "true"))
                .hasMessageContaining("uncounted, whose statistics lack numRecords");
        table.commit(uncounted.remove(1, true));
        table.set("delta.enableRowTracking", "true");

        assertThat(rowIds(table)).containsExactly("oslo 0 3");
        assertThat(TableProperty.ROW_ID_COLUMN.get(table.latest().getMetadata())).isPresent();
        assertThat(table.log().readCommit(3).orElseThrow().getActions())
                .noneMatch(action -> action instanceof AddFile file && file.dataChange());
    }

    @Test
    void inCommitTimestampsStartWhereTheyLandAndOnlyRise() throws IOException {
        LogOnlyTable table = create(Map.of());
        Transaction enable = table.begin();
        open(folder).commit(OSLO);
        long future = System.currentTimeMillis() + 3_600_000;
        Files.setLastModifiedTime(
                folder.resolve("_delta_log/%020d.json".formatted(1)), FileTime.fromMillis(future));

        commit(enable, enable.metadata().withProperty("delta.enableInCommitTimestamps", "true"));
        Transaction loser = table.begin();
        table.commit(file("a", "Oslo"));
        commit(loser, file("b", "Oslo"));

        assertThat(table.latest().getMetadata().configuration())
                .containsEntry("delta.inCommitTimestampEnablementVersion", "2")
                .containsEntry("delta.inCommitTimestampEnablementTimestamp", "" + (future + 1));
        assertThat(List.of(2, 3, 4))
                .map(version -> table.log().getCommitInfoAt(version).inCommitTimestamp() - future)
                .containsExactly(1L, 2L, 3L);
    }

    @Test
    void restoredMetadataKeepsWhatMustNotGoBack() {
        LogOnlyTable table = create(Map.of("delta.columnMapping.mode", "name"));
        Metadata first = table.latest().getMetadata();
        table.commit(MetadataRules.merge("t", first, Schemas.of("extra INT")));
        table.set("delta.enableInCommitTimestamps", "true");

        Transaction restore = table.begin();
        restore.restoreMetadata(first);
        commit(restore);

        assertThat(table.latest().getSchema()).isEqualTo(first.schema());
        assertThat(table.latest().getMetadata().configuration())
                .containsEntry("delta.columnMapping.maxColumnId", "3")
                .containsEntry("delta.inCommitTimestampEnablementVersion", "2");
    }

    private static List<String> rowIds(LogOnlyTable table) {
        return table.latest().getAllFiles().stream()
                .map(f -> f.path() + " " + f.baseRowId() + " " + f.defaultRowCommitVersion())
                .sorted()
                .toList();
    }

    private static void assertRefused(LogOnlyTable table, String cause, Action... actions) {
        long version = table.latest().getVersion();
        assertThatThrownBy(() -> table.commit(actions))
                .hasMessageContainingAll(table.log().getPath(), cause);
        assertThat(table.latest().getVersion()).isEqualTo(version);
    }
}
