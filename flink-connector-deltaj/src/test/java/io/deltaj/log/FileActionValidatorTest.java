package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.WRITE;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.conflict.ConflictException;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Schemas;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;

/** A commit through {@code DeltaLog.startTransaction()} that would damage the table is refused. */
class FileActionValidatorTest extends TransactionTestBase {
    private static final AddFile PLAIN = file("a", "Oslo");
    private static final AddFile THINNED = without(PLAIN, 1, 2);

    private LogOnlyTable table;

    @BeforeEach
    void createTable() {
        table =
                create(
                        Map.of(
                                "delta.enableDeletionVectors", "true",
                                "delta.enableRowTracking", "true"));
    }

    @Test
    void liveFileIsNotAddedAgainWithAnotherVector() {
        commit(THINNED, file("b", "Oslo"));

        assertRefused("read twice", PLAIN);
        assertRefused("read twice", without(PLAIN, 3));
        assertRefused("read twice", file("./%61", "Oslo"));
        assertRefused("read twice", file(folder.toUri() + "a", "Oslo"));
        assertRefused("read twice", without(file("b", "Oslo"), 3));
    }

    @Test
    void fileOfAnotherWriterIsKnownWheneverItWasCommitted() {
        commit(file("first", "Oslo"));
        OptimisticTransaction early = table.log().startTransaction();
        open(folder).commit(THINNED);

        assertRefused("read twice", PLAIN);
        assertThatThrownBy(() -> early.commit(List.of(file(folder.toUri() + "a", "Oslo")), WRITE))
                .isInstanceOf(ConflictException.class);
    }

    @Test
    void liveFileTakesNewTagsButKeepsItsRowIdsAndGivesStreamsNoRows() {
        commit(file("first", "Oslo"), PLAIN);
        AddFile before = live("a");

        commit(PLAIN.withStats(null).withTags(Map.of("k", "v")));

        assertThat(lastFiles())
                .containsExactly(before.withTags(Map.of("k", "v")).withDataChange(false));
        assertRefused("new name", file("a", "Rome"));
        assertRefused("new name", PLAIN.withStats("{\"numRecords\":11}"));
        assertRefused("new name", AddFile.of("a", PLAIN.partitionValues(), 7, 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b", "100%", "a#b", "a?b", "a:b", "[a]", "a\\b", "a\u00A0b"})
    void pathThatIsNoUriIsRefused(String path) {
        assertRefused("not a valid URI", file(path, "Oslo"));
        assertRefused("not a valid URI", AddCdcFile.of(path, PLAIN.partitionValues(), 1));
    }

    @Test
    void whatCannotBeADataFileIsRefused() {
        assertRefused("colon", file("a%3Ab", "Oslo"));
        assertRefused("folder", file("city=Oslo/", "Oslo"));
        assertRefused("in the log", file("_delta_log/a", "Oslo"));
        assertRefused("size is 0", AddFile.of("a", PLAIN.partitionValues(), 0, 1));
    }

    @Test
    void newFileIsSpelledAsSparkSpellsItAndRemovedUnderThatSpelling() {
        AddFile escaped = file("city=Z%C3%BCrich/a%20b", "Zürich");
        commit(escaped, file(folder.toUri() + "c%2Bd", "Oslo"), file("s3://b/%C3%BC", "Oslo"));
        assertThat(table.paths()).containsExactly("c+d", "city=Zürich/a%20b", "s3://b/%C3%BC");

        commit(escaped.remove(1, true));

        assertThat(lastFiles()).extracting(FileAction::path).containsExactly("city=Zürich/a%20b");
    }

    @Test
    void spellingThatWasReadSurvivesVectorsTombstonesAndCheckpoints() {
        AddFile typed = file("Zürich", "Oslo");
        table.commit(file("Z%C3%BCrich", "Oslo"));

        commit(typed.remove(System.currentTimeMillis(), true), without(typed, 1));
        while (table.latest().getVersion() < 10) {
            table.commit();
        }
        table.log().awaitMaintenance();

        LogOnlyTable reopened = open(folder);
        assertThat(reopened.latest().state().checkpointVersion()).isEqualTo(10);
        assertThat(reopened.paths()).containsExactly("Z%C3%BCrich");
        assertThat(reopened.latest().tombstones().toList())
                .extracting(RemoveFile::path)
                .containsExactly("Z%C3%BCrich");
    }

    @Test
    void fileDoesNotComeBackBesideATombstoneOfAnotherSpelling() {
        table.commit(file("Z%C3%BCrich", "Oslo"));
        commit(file("Zürich", "Oslo").remove(System.currentTimeMillis(), true));

        assertRefused("new name", file("Zürich", "Oslo"));
    }

    @Test
    void removalMustMatchALiveFile() {
        commit(THINNED);

        assertRefused("not in the table", file("b", "Oslo").remove(1, true));
        assertRefused("another deletion vector", PLAIN.remove(1, true));
        assertRefused("another deletion vector", PLAIN.remove(1, true), without(PLAIN, 5));
    }

    @Test
    void tombstoneDescribesTheLiveFile() {
        commit(PLAIN);
        AddFile before = live("a");
        long start = System.currentTimeMillis();

        commit(
                new RemoveFile(
                        "a", null, true, false, Map.of(), null, null, Map.of(), null, 9L, 9L));

        RemoveFile written = (RemoveFile) lastFiles().get(0);
        assertThat(written.deletionTimestamp()).isGreaterThanOrEqualTo(start);
        assertThat(written).isEqualTo(before.remove(written.deletionTimestamp(), true));
    }

    @Test
    void tableThatHasAFileTwiceCanBeRepaired() {
        table.commit(THINNED);
        table.commit(PLAIN);

        commit(PLAIN.remove(1, true));

        assertThat(table.latest().getAllFiles())
                .extracting(AddFile::key)
                .containsExactly(THINNED.key());
    }

    @Test
    void changeOfRowsCannotBeHiddenFromStreams() {
        commit(PLAIN);
        AddFile copy = file("b", "Oslo").withDataChange(false);

        assertRefused("dataChange", copy);
        assertRefused("dataChange", PLAIN.remove(1, false));
        assertRefused("dataChange", PLAIN.remove(1, false), copy.withDataChange(true));
        assertRefused("dataChange", PLAIN.remove(1, false), THINNED.withDataChange(false));

        commit(PLAIN.remove(1, false), copy);
        assertThat(table.paths()).containsExactly("b");
    }

    @Test
    void rowIdsAreOnlyThoseThatTheTableGave() {
        commit(PLAIN);
        commit(file("b", "Oslo").withRowTracking(0L, 1L));
        commit(PLAIN.remove(System.currentTimeMillis(), true));
        commit(PLAIN);

        assertThat(live("a").baseRowId()).isZero();
        assertThat(live("b").baseRowId()).isEqualTo(10);
    }

    @Test
    void newVectorMustBeAllowedAndReadableAndFitItsFile() {
        DeletionVectorDescriptor inline = THINNED.deletionVector();

        assertRefused("beyond its numRecords", without(PLAIN, 10));
        assertRefused("the log says 3", vector("i", inline.pathOrInlineDv(), inline, 3));
        assertRefused("lacks the deletion vector", vector("u", "0".repeat(20), inline, 2));
        assertRefused("storage type", vector("x", "y", inline, 2));
        assertRefused("full URI", vector("p", "/elsewhere/v.bin", inline, 2));
        assertRefused("vacuum", vector("p", folder.toUri() + "v.bin", inline, 2));

        commit(THINNED);
        assertThat(live("a").stats()).contains("\"tightBounds\":false");
        table.set("delta.enableDeletionVectors", "false");
        assertRefused("delta.enableDeletionVectors", THINNED.remove(1, true), without(PLAIN, 1));
    }

    @Test
    void partitionValueMustFitItsColumn() {
        table.commit(
                Metadata.of(Schemas.of("id INT, city DATE NOT NULL"), List.of("city"), Map.of()));

        assertRefused("'Oslo' is no value", PLAIN);
        assertRefused("'' is no value", file("a", ""));
        assertRefused("'x' is no value", AddCdcFile.of("c", Map.of("city", "x"), 1));
        assertThat(commit(file("a", "2025-01-31"))).isEqualTo(2);
    }

    @Test
    void neitherOwnWritersNorRepeatedAppendsScanTheTable() {
        table.commit(PLAIN);
        table.log().awaitMaintenance();
        FaultyStorage storage = new FaultyStorage();
        table = open(storage.path(folder));
        commit(file("b", "Oslo"));
        table.log().awaitMaintenance();
        storage.takeCalls();

        commit(file("c", "Oslo"));
        table.commit(PLAIN.remove(1, true), THINNED);

        assertThat(storage.takeCalls())
                .filteredOn(call -> call.op() != FaultyStorage.Op.STATUS)
                .isNotEmpty()
                .noneMatch(call -> call.toString().contains("00001.json"));
    }

    private static AddFile without(AddFile file, long... rows) {
        return file.withDeletionVector(DeletionVectorReader.inline(DeletionVector.of(rows)));
    }

    private static AddFile vector(
            String type, String text, DeletionVectorDescriptor sized, long cardinality) {
        return PLAIN.withDeletionVector(
                new DeletionVectorDescriptor(type, text, null, sized.sizeInBytes(), cardinality));
    }

    private long commit(Action... actions) {
        return table.log().startTransaction().commit(List.of(actions), WRITE).getVersion();
    }

    private void assertRefused(String cause, Action... actions) {
        long version = table.latest().getVersion();
        assertThatThrownBy(() -> commit(actions))
                .isInstanceOf(DeltaException.class)
                .hasMessageContainingAll(table.log().getPath(), cause);
        assertThat(table.latest().getVersion()).isEqualTo(version);
    }

    private AddFile live(String path) {
        return table.latest().getAllFiles().stream()
                .filter(file -> file.path().equals(path))
                .findFirst()
                .orElseThrow();
    }

    private List<FileAction> lastFiles() {
        return table
                .log()
                .readCommit(table.latest().getVersion())
                .orElseThrow()
                .getActions()
                .stream()
                .filter(FileAction.class::isInstance)
                .map(FileAction.class::cast)
                .toList();
    }
}
