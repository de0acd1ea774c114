package io.deltaj.log;

import static io.deltaj.testing.RawLog.add;
import static io.deltaj.testing.RawLog.paths;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.files.LogPaths;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

class DeltaLogTest {
    @TempDir Path root;
    private RawLog raw;
    private DeltaLog log;

    @BeforeEach
    void open() {
        raw = new RawLog(root);
        log = raw.open();
    }

    @Test
    void missingTableHasVersionMinusOneAndNoMetadata() {
        assertThat(log.tableExists()).isFalse();
        assertThat(log.snapshot().getVersion()).isEqualTo(-1);
        assertThat(log.snapshot().getAllFiles()).isEmpty();
        assertThat(log.getChanges(0, true).hasNext()).isFalse();
        assertThat(log.getVersionBeforeOrAtTimestamp(5)).isEqualTo(-1);
        assertThat(log.getVersionAtOrAfterTimestamp(5)).isEqualTo(-1);
        assertThatThrownBy(() -> log.snapshot().getSchema())
                .isInstanceOf(DeltaException.class)
                .hasMessageContaining("no Delta table at " + root);
        assertThatThrownBy(() -> log.getSnapshotForVersionAsOf(0))
                .hasMessageContaining("no Delta table");
        assertThat(root).isEmptyDirectory();

        raw.create();
        assertThat(log.tableExists()).isTrue();
    }

    @Test
    void snapshotIsStaleUntilUpdateAndNeverChanges() {
        raw.create().appendUntil(1);
        Snapshot first = log.snapshot();
        raw.commit(
                add("f1").remove(5, true),
                add("g"),
                new SetTransaction("app", 7, null),
                DomainMetadata.of("d", "x"));

        assertThat(log.snapshot().getVersion()).isEqualTo(1);
        Snapshot second = log.update();
        raw.commit(new SetTransaction("app", 3, null), DomainMetadata.of("d", "x").remove());

        assertThat(log.update().txnVersion("app")).hasValue(3);
        assertThat(log.snapshot().domainMetadata()).isEmpty();
        assertThat(paths(second)).containsExactly("g");
        assertThat(second.txnVersion("app")).hasValue(7);
        assertThat(second.domainMetadata()).containsOnlyKeys("d");
        assertThat(second.tombstones().toList()).extracting(RemoveFile::path).containsExactly("f1");
        assertThat(paths(first)).containsExactly("f1");
        assertThat(first.txnVersion("app")).isEmpty();
    }

    @Test
    void addWithNewVectorListedBeforeRemoveOfOldGivesSameFilesAfterCheckpoint() throws IOException {
        AddFile old =
                add("f").withDeletionVector(
                                new DeletionVectorDescriptor("u", "a".repeat(20), 1, 34, 1));
        AddFile current =
                old.withDeletionVector(
                        new DeletionVectorDescriptor("u", "a".repeat(20), 40, 36, 2));
        raw.create().commit(old).commit(current, old.remove(System.currentTimeMillis(), true));

        assertThat(log.update().getAllFiles()).containsExactly(current);
        assertThat(raw.checkpoint().open().update().getAllFiles()).containsExactly(current);
    }

    @Test
    void lastActionOnAFileWinsWithinACommit() {
        raw.create().commit(add("a").remove(1, true), add("a"), add("b"), add("b").remove(1, true));
        assertThat(paths(log.update())).containsExactly("a");
    }

    @Test
    void spellingsOfOnePathAreOneFile() {
        raw.create().commit(add("/x/a"), add("file:/x/b"), add("c%3dd"), add("100%25"));
        raw.commit(
                Stream.of("file:///x/a", "/x/b", "c=d", "100%2525")
                        .map(path -> add(path).remove(1, true)));
        assertThat(paths(log.update())).containsExactly("100%25");
    }

    @Test
    void transactionsExpireUnderTheTablesRetention() {
        raw.create(Map.of("delta.setTransactionRetentionDuration", "interval 1 hour"));
        raw.commit(
                SetTransaction.of("fresh", 1),
                new SetTransaction("old", 1, 5L),
                new SetTransaction("undated", 1, null));

        assertThat(log.update().transactions()).containsOnlyKeys("fresh");
        assertThat(log.update().txnVersion("old")).isEmpty();
    }

    @Test
    void filteredScanPrunesByPartitionAndStatisticsInCommitsAndCheckpoints() throws IOException {
        raw.commit(Protocol.of(1, 2), Metadata.of(RawLog.SCHEMA, List.of("city"), Map.of()));
        raw.commit(
                        ranged("a", "Oslo", 0),
                        ranged("b", "Oslo", 100),
                        ranged("c", "Rome", 100),
                        ranged("gone", "Oslo", 100))
                .checkpoint();
        raw.commit(
                ranged("d", "Oslo", 100),
                ranged("e", "Rome", 100),
                ranged("gone", "Oslo", 100).remove(1, true));

        assertThat(matching("city = 'Oslo' AND id > 50")).containsExactly("b", "d");
        assertThat(matching("city = 'Rome'")).containsExactly("c", "e");
        assertThat(matching("city = 'Rome' OR id < 50")).containsExactly("a", "c", "e");
    }

    private static AddFile ranged(String path, String city, long min) {
        return AddFile.of(path, Map.of("city", city), 1, 1)
                .withStats(
                        "{\"numRecords\":2,\"minValues\":{\"id\":%d},\"maxValues\":{\"id\":%d},\"nullCount\":{\"id\":0}}"
                                .formatted(min, min + 9));
    }

    private List<String> matching(String condition) {
        return log.update().scan(Expressions.parse(condition)).toList().stream()
                .map(AddFile::path)
                .sorted()
                .toList();
    }

    @Test
    void compactionStandsInForItsCommits() throws IOException {
        raw.create().appendUntil(2).commit(add("f1").remove(1, true)).appendUntil(5);
        raw.write(
                LogPaths.prefix(2) + "." + LogPaths.prefix(4) + ".compacted.json",
                Stream.of(add("f2"), add("f1").remove(1, true), add("f4")));

        assertThat(paths(log.getSnapshotForVersionAsOf(3))).containsExactly("f2");
        Files.writeString(raw.file(3, ".json"), "never read");
        assertThat(paths(log.update())).containsExactly("f2", "f4", "f5");
        assertThat(paths(log.getSnapshotForVersionAsOf(4))).containsExactly("f2", "f4");
    }

    @Test
    void versionOutsideTheRetainedRangeIsRefusedWithTheRange() throws IOException {
        raw.create().appendUntil(4).checkpoint().appendUntil(6).delete(0, 2);

        assertThat(paths(log.getSnapshotForVersionAsOf(4))).hasSize(4);
        assertThat(log.earliestCommit()).isEqualTo(3);
        for (long version : new long[] {-1, 0, 3, 7, Long.MAX_VALUE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> log.getSnapshotForVersionAsOf(version))
                    .withMessageContainingAll(root.toString(), "4 to 6");
        }
        assertThat(log.getCommitInfoAt(3).operation()).isEqualTo("WRITE");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.getCommitInfoAt(2))
                .withMessageContaining("3 to 6");
    }

    @Test
    void changesAreLazyAscendingAndInclusive() {
        raw.create().appendUntil(2);
        Iterator<VersionLog> changes = log.getChanges(2, true);
        raw.appendUntil(3);

        assertThat(changes.next().getActions()).hasSize(2).endsWith(add("f2"));
        assertThat(changes.next().getVersion()).isEqualTo(3);
        assertThat(changes.hasNext()).isFalse();
        assertThat(log.getChanges(9, true).hasNext()).isFalse();
        assertThatIllegalArgumentException().isThrownBy(() -> log.getChanges(-1, false));
    }

    @Test
    void firstMiddleOrLastMissingCommitFailsChangesOnlyIfAsked() throws IOException {
        raw.create().appendUntil(5).checkpoint().delete(0, 0).delete(2, 2).delete(5, 5);

        assertThat(log.getChanges(0, false).toList())
                .extracting(VersionLog::getVersion)
                .containsExactly(1L, 3L, 4L);
        Map.of(0L, "Version 0 ", 1L, "Version 2 ", 3L, "Version 5 ")
                .forEach(
                        (start, message) ->
                                assertThatIllegalStateException()
                                        .isThrownBy(() -> log.getChanges(start, true).toList())
                                        .withMessageContainingAll(message, root.toString()));
    }

    @Test
    void fileTimesAreMadeToRiseBeforeTheyAreSearched() throws IOException {
        raw.create()
                .appendUntil(3)
                .setTime(0, 1000)
                .setTime(1, 3000)
                .setTime(2, 2000)
                .setTime(3, 5000);

        assertThat(log.getChanges(0, true).toList())
                .extracting(VersionLog::getTimestamp)
                .containsExactly(1000L, 3000L, 3001L, 5000L);
        assertThat(
                        Stream.of(1000L, 2999L, 3000L, 3001L, 9999L)
                                .map(log::getVersionBeforeOrAtTimestamp))
                .containsExactly(0L, 0L, 1L, 2L, 3L);
        assertThat(
                        Stream.of(Long.MIN_VALUE, 1000L, 1001L, 3001L, 5000L)
                                .map(log::getVersionAtOrAfterTimestamp))
                .containsExactly(0L, 0L, 1L, 2L, 3L);
        assertThat(log.getSnapshotForTimestampAsOf(4999).getVersion()).isEqualTo(2);
        assertThat(log.getSnapshotForTimestampAsOf(5000).getTimestamp()).isEqualTo(5000);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.getVersionBeforeOrAtTimestamp(999))
                .withMessageContaining("before the earliest");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.getVersionAtOrAfterTimestamp(5001))
                .withMessageContaining("after the latest");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.getSnapshotForTimestampAsOf(5001))
                .withMessageContaining(
                        "from 1970-01-01T00:00:01Z (version 0) to 1970-01-01T00:00:05Z (version"
                                + " 3)");
    }

    @Test
    void timeOfACommitWithoutSnapshotIsKnownButCannotBeTravelledTo() throws IOException {
        raw.create()
                .appendUntil(3)
                .checkpoint()
                .delete(0, 0)
                .setTime(1, 1000)
                .setTime(2, 2000)
                .setTime(3, 3000);

        assertThat(log.getVersionBeforeOrAtTimestamp(2500)).isEqualTo(2);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.getSnapshotForTimestampAsOf(2500))
                .withMessageContaining("(version 3) to");
    }

    @Test
    void timeTravelWorksOnEitherSideOfEnablingInCommitTimestamps() throws IOException {
        raw.create().appendUntil(1).setTime(0, 1000).setTime(1, 2000);
        Metadata enabled =
                log.update()
                        .getMetadata()
                        .withConfiguration(
                                Map.of(
                                        "delta.enableInCommitTimestamps", "true",
                                        "delta.inCommitTimestampEnablementVersion", "2",
                                        "delta.inCommitTimestampEnablementTimestamp", "3000"));
        raw.commit(
                stamped(3000),
                Stream.of(new Protocol(1, 7, Set.of(), Set.of("inCommitTimestamp")), enabled));
        raw.commit(stamped(4000), Stream.of(add("g")));

        assertThat(
                        Stream.of(1500L, 2999L, 3000L, 3999L, 4000L)
                                .map(log::getVersionBeforeOrAtTimestamp))
                .containsExactly(0L, 1L, 2L, 2L, 3L);
        assertThat(Stream.of(1500L, 2001L, 3001L).map(log::getVersionAtOrAfterTimestamp))
                .containsExactly(1L, 2L, 3L);
        assertThat(log.update().getTimestamp()).isEqualTo(4000);
        assertThat(log.getChanges(1, true).toList())
                .extracting(VersionLog::getTimestamp)
                .containsExactly(2000L, 3000L, 4000L);

        // A copy gives every file a time later than all in-commit timestamps.
        raw.setTime(0, 9000).setTime(1, 9000);
        assertThat(log.getSnapshotForTimestampAsOf(3500).getVersion()).isEqualTo(2);
    }

    private static CommitInfo stamped(long time) {
        return CommitInfo.of(1, "WRITE").with("inCommitTimestamp", time);
    }

    @Test
    void recreatedTableIsSeenByUpdateAndRefusedByOldSnapshots() throws IOException {
        raw.create().appendUntil(2).setTime(2, 1000);
        Snapshot old = log.update();
        raw.deleteAll();
        raw.create().commit(add("x")).commit(add("y")).commit(add("z"));

        assertThat(log.update().getMetadata().id()).isNotEqualTo(old.getMetadata().id());
        assertThat(paths(log.snapshot())).containsExactly("x", "y", "z");
        assertThatThrownBy(old::getAllFiles).hasMessageContainingAll(root.toString(), "recreated");

        raw.deleteAll();
        assertThat(log.tableExists()).isFalse();
        assertThat(log.update().exists()).isFalse();
    }

    @Test
    void idleReaderCatchesUpAfterTheLogWasCleanedUpPastIt() throws IOException {
        raw.create().appendUntil(2);
        log.update();
        raw.appendUntil(6).checkpoint().appendUntil(7).delete(0, 5);

        assertThat(log.update().getAllFiles()).hasSize(7);
    }

    @Test
    void scanSurvivesACleanupUnderIt() throws IOException {
        raw.create().appendUntil(4);
        Iterator<AddFile> scan = log.update().scan();
        String first = scan.next().path();
        raw.checkpoint().delete(0, 3);

        assertThat(first).isEqualTo("f4");
        assertThat(scan)
                .toIterable()
                .extracting(AddFile::path)
                .containsExactlyInAnyOrder("f1", "f2", "f3");
    }

    @Test
    void unknownReaderFeatureIsRefusedByNameButEarlierVersionsRead() {
        raw.create().appendUntil(1);
        log.update();
        raw.commit(new Protocol(3, 7, Set.of("timeWarp"), Set.of("timeWarp")));

        assertThatThrownBy(log::update).hasMessageContainingAll(root.toString(), "timeWarp");
        assertThat(paths(raw.open().getSnapshotForVersionAsOf(1))).containsExactly("f1");
    }
}
