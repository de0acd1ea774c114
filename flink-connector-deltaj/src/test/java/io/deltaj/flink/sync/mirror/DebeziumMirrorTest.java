package io.deltaj.flink.sync.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.debezium.DebeziumJson;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.DebeziumRecord;
import io.deltaj.testing.SyncDriver;

import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateInitializationContextImpl;
import org.apache.flink.runtime.state.StateSnapshotContextSynchronousImpl;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** PostgreSQL's changes reach a table as Kafka may deliver them: twice, late, or compacted. */
class DebeziumMirrorTest {
    private static final SourceTable TABLE = SourceTable.of("shop", "public", "t");
    private static final String KEPT = "__debezium_unavailable_value";
    private static final String ID = "{'type':'int32','field':'id'}";
    private static final String BODY = ",{'type':'string','field':'body'}";
    private static final String TEXT = ",{'type':'string','field':'text'}";

    private Mirrors sink;
    private OperatorStateBackend state;
    private DebeziumJson<DebeziumRecord> parser;
    private String fields = ID + BODY;
    private long lsn;

    @BeforeEach
    void storeTwoRows(@TempDir Path warehouse) throws Exception {
        sink = new Mirrors(warehouse);
        state =
                new DefaultOperatorStateBackendBuilder(
                                getClass().getClassLoader(),
                                new ExecutionConfig(),
                                false,
                                List.of(),
                                new CloseableRegistry())
                        .build();
        startParser();
        commit(put("c", 1, "one"), put("c", 2, "two"));
    }

    @AfterEach
    void stop() throws IOException {
        sink.close();
        state.close();
    }

    @Test
    void aRenamedColumnDoesNotGetItsDefaultButALaterNewOneDoes() throws Exception {
        fields = ID + ",{'type':'string','default':'none','field':'text'}";
        commit(change("c", 3, "{'id':3,'text':'three'}"));
        restore();
        fields += ",{'type':'int32','default':7,'field':'n'}";
        commit(change("c", 4, "{'id':4,'text':'four','n':4}"));

        assertThat(sink.table(TABLE).rows())
                .extracting(row -> Mirrors.text(row).replace("null, ", ""))
                .containsExactlyInAnyOrder("1, one, 7", "2, two, 7", "3, three, 7", "4, four, 4");
    }

    @Test
    void storedRowsGetADefaultOfFalseButNoneOfTheCurrentDate() throws Exception {
        fields += ",{'type':'boolean','optional':false,'default':false,'field':'vip'}";
        fields +=
                ",{'type':'int32','name':'io.debezium.time.Date','optional':false,'default':0,'field':'day'}";
        DebeziumRecord insert = change("c", 3, "{'id':3,'body':'three','vip':true,'day':1}");
        SyncEvent.RowChange change = (SyncEvent.RowChange) parse(insert).get(0);
        sink.commit(change);

        assertThat(change.schema().required()).containsExactly("vip", "day");
        assertThat(rows()).hasSize(3).contains("1, one, false, null", "2, two, false, null");
    }

    @Test
    void aRenamedColumnKeepsItsLargeValueThroughAnUpdateAndAChangedKey() throws Exception {
        fields = ID + TEXT;
        commit(keepingText("u", 1), keepingText("u", 1));
        DebeziumRecord delete = change("d", 2, null);
        lsn--;
        commit(delete, keepingText("c", 12));

        assertThat(rows()).containsExactly("1, null, one", "12, null, two");
    }

    @Test
    void aRenamedColumnKeepsItsLargeValueInEventsWithoutASchema() throws Exception {
        commit(DebeziumRecord.change("t", "u", "{'id':1}", null, "{'id':1,'body':'newer'}"));
        commit(
                DebeziumRecord.change(
                        "t", "u", "{'id':1}", null, "{'id':1,'text':'%s'}".formatted(KEPT)));

        assertThat(rows()).containsExactly("1, null, newer", "2, two, null");
    }

    @Test
    void aLargeValueThatTwoVanishedColumnsMayHoldIsABadRow() throws Exception {
        fields += ",{'type':'string','field':'title'}";
        commit(change("u", 1, "{'id':1,'body':'one','title':'first'}"));
        fields = ID + TEXT;
        commit(keepingText("u", 2));

        assertThatThrownBy(() -> commit(keepingText("u", 1)))
                .hasStackTraceContaining("unknown which of `body`, `title` had that value");
        assertThat(rows()).containsExactly("1, one, first, null", "2, null, null, two");
    }

    @Test
    void anUpdateThatIsSentAgainMayFindItsLargeValueNullBesideANewerColumn() throws Exception {
        DebeziumRecord update = put("u", 1, KEPT);
        fields += TEXT;
        DebeziumRecord clear = change("u", 1, "{'id':1,'body':null,'text':'new'}");
        commit(update, clear);
        restore();
        commit(again(update));
        assertThat(rows()).doesNotContain("1, new, null");
        commit(again(clear));

        assertThat(rows()).containsExactly("1, null, new", "2, two, null");
    }

    @Test
    void aTombstoneDeletesItsRowIfCompactionHasTakenTheDelete() throws Exception {
        restore();
        commit(tombstone(1));

        assertThat(rows()).containsExactly("2, two");
    }

    @Test
    void aTombstoneAfterItsDeleteIsNoEventEvenAfterARestore() throws Exception {
        commit(change("d", 1, null));
        restore();

        assertThat(parse(tombstone(1))).isEmpty();
    }

    @Test
    void aChangedKeyKeepsAValueThatNoVersionHadIfTheJobIsRestoredBetweenItsHalves()
            throws Exception {
        restore();
        DebeziumRecord update = put("u", 1, "newer");
        DebeziumRecord[] move = move(1, 11);
        commit(update, move[0], move[1]);
        restore();
        commit(move[2]);

        assertThat(rows()).containsExactly("11, newer", "2, two");
    }

    @Test
    void aChangedKeysCreateMayOvertakeItsDelete() throws Exception {
        DebeziumRecord[] first = move(1, 11);
        DebeziumRecord[] second = move(2, 12);
        commit(first[2], first[0]);
        restore();
        commit(second[2], second[0]);

        assertThat(rows()).containsExactly("11, one", "12, two");
    }

    @Test
    void aCreateThatIsACheckpointEarlyFailsBeforeItSoThatARestartCanPairIt() throws Exception {
        DebeziumRecord[] move = move(1, 11);
        restore();
        SyncDriver.Checkpoint last = sink.barrier();
        sink.apply(parse(move[2]).get(0));

        assertThatThrownBy(sink::barrier).hasMessageContaining("has no row to keep it from");

        sink.restore(last);
        commit(move[2], move[0]);
        assertThat(rows()).containsExactly("11, one", "2, two");
    }

    @Test
    void aSwapOfKeysThatIsSentAgainIsDropped() throws Exception {
        List<DebeziumRecord> swap = swap();

        for (DebeziumRecord record : swap) {
            assertThat(parse(again(record))).isEmpty();
        }
        commit(again(put("u", 1, KEPT)));
        assertThat(rows()).containsExactly("1, two", "2, one");
    }

    @Test
    void aSwapOfKeysThatIsSentAgainAfterARestoreDoesNotSwapTheValuesBack() throws Exception {
        DebeziumRecord[] swap =
                swap().stream().map(DebeziumMirrorTest::again).toArray(DebeziumRecord[]::new);
        commit(put("c", 3, "three"));
        restore();

        assertThatThrownBy(() -> commit(swap))
                .hasStackTraceContaining("has no row to keep it from");
        assertThat(rows()).containsExactly("1, two", "2, one", "3, three");
    }

    @Test
    void anUpdateThatIsSentAgainAfterARestoreNeedsNoRow() throws Exception {
        DebeziumRecord update = put("u", 1, KEPT);
        DebeziumRecord delete = change("d", 1, null);
        commit(update, delete);
        restore();
        commit(again(update));
        commit(again(delete));

        assertThat(rows()).containsExactly("2, two");
    }

    @Test
    void aChangeThatReachesKafkaOnlyTheSecondTimeIsApplied() throws Exception {
        DebeziumRecord lost = put("u", 1, "newer");
        DebeziumRecord later = put("u", 2, "later");
        commit(later, again(lost), again(later));

        assertThat(rows()).containsExactly("1, newer", "2, later");
    }

    @Test
    void insertsWithoutAKeyAreNotRepeatedThoughEqualRowsMayShareAPlace() {
        DebeziumRecord copied = new DebeziumRecord(null, put("c", 5, "same").value());
        DebeziumRecord next = new DebeziumRecord(null, put("c", 5, "same").value());

        assertThat(parse(copied, copied, next)).hasSize(3);
        assertThat(parse(again(copied), again(copied), again(next))).isEmpty();
    }

    @Test
    void equalInsertsOfACompressedBinlogShareTheirPlaceAndRowAndAreNoRepeats() {
        DebeziumRecord first =
                new DebeziumRecord(null, put("c", 5, "same").value())
                        .replace("'table':'t'", "'table':'log'")
                        .replace("'postgresql'", "'mysql','file':'bin.1','pos':400,'row':0");
        DebeziumRecord second = first.replace("'ts_ms':1800", "'ts_ms':1801");
        DebeziumRecord next = second.replace("'pos':400", "'pos':500");

        assertThat(parse(first, second, next)).hasSize(3);
        assertThat(parse(again(first), again(first), next.replace("1801", "1901"))).isEmpty();
    }

    @Test
    void anInsertThatWaitedForItsKeySurvivesARepeatOfTheDelete() throws Exception {
        DebeziumRecord insert = put("c", 1, "waited").replace("[\\'1\\'", "[\\'9\\'");
        DebeziumRecord delete = change("d", 1, null);
        DebeziumRecord last = put("u", 2, "last").replace("[\\'1\\'", "[\\'10\\'");
        commit(delete, insert, last);
        assertThat(rows()).containsExactly("1, waited", "2, last");

        assertThat(parse(again(delete), again(insert), again(last))).isEmpty();
    }

    @Test
    void rowsThatBrieflyShareADeferrableKeyBothStay() throws Exception {
        List<DebeziumRecord> shift = new ArrayList<>(moveWhole(1, 2, "one", "one"));
        shift.addAll(moveWhole(2, 3, "two", "two"));
        commit(shift.toArray(DebeziumRecord[]::new));
        assertThat(rows()).containsExactly("2, one", "3, two");

        commit(shift.stream().map(DebeziumMirrorTest::again).toArray(DebeziumRecord[]::new));
        assertThat(rows()).containsExactly("2, one", "3, two");
    }

    @Test
    void aMovedRowIsDeletedAtItsNewKeyWhetherItsOldValuesAreRealOrMadeUp() throws Exception {
        List<DebeziumRecord> moves = new ArrayList<>(moveWhole(1, 9, "one", "one"));
        moves.addAll(moveWhole(2, 1, "default", "two"));
        moves.add(put("u", 9, "newer"));
        moves.addAll(moveWhole(9, 2, "newer", "newer"));
        moves.addAll(moveWhole(1, 3, "default", "two"));
        moves.addAll(moveWhole(2, 4, "newer", "newer"));
        commit(moves.toArray(DebeziumRecord[]::new));

        assertThat(rows()).containsExactly("3, two", "4, newer");
    }

    /** Returns a changed key whose delete has a value in its old row. */
    private List<DebeziumRecord> moveWhole(int from, int to, String before, String after) {
        DebeziumRecord[] move = move(from, to);
        return List.of(
                move[0].replace(
                        "'before':null", "'before':{'id':%d,'body':'%s'}".formatted(from, before)),
                move[1],
                move[2].replace(KEPT, after));
    }

    private List<DebeziumRecord> swap() throws IOException {
        List<DebeziumRecord> swap = new ArrayList<>(List.of(move(1, 9)));
        swap.addAll(List.of(move(2, 1)));
        swap.addAll(List.of(move(9, 2)));
        commit(swap.toArray(DebeziumRecord[]::new));
        return swap;
    }

    /** Returns a delete, its tombstone and a create. */
    private DebeziumRecord[] move(int from, int to) {
        DebeziumRecord delete = change("d", from, null);
        lsn--;
        return new DebeziumRecord[] {delete, tombstone(from), put("c", to, KEPT)};
    }

    private DebeziumRecord put(String op, int id, String body) {
        return change(op, id, "{'id':%d,'body':'%s'}".formatted(id, body));
    }

    private DebeziumRecord keepingText(String op, int id) {
        return change(op, id, "{'id':%d,'text':'%s'}".formatted(id, KEPT));
    }

    private DebeziumRecord change(String op, int id, String after) {
        lsn++;
        return DebeziumRecord.change("t", op, tombstone(id).key(), null, after)
                .replace(
                        "'lsn':42",
                        "\"lsn\":%1$d,\"sequence\":\"[\\\"1\\\",\\\"%1$d\\\"]\"".formatted(lsn))
                .withSchema(fields);
    }

    private static DebeziumRecord tombstone(int id) {
        return new DebeziumRecord(
                "{'schema':{'type':'struct','fields':[%s],'name':'shop.public.t.Key'},'payload':{'id':%d}}"
                        .formatted(ID, id),
                null);
    }

    /** Returns a record as Debezium sends it after a restart. */
    private static DebeziumRecord again(DebeziumRecord record) {
        return record.value() == null ? record : record.replace("'ts_ms':1800", "\"ts_ms\":1900");
    }

    private List<SyncEvent> parse(DebeziumRecord... records) {
        List<SyncEvent> events = new ArrayList<>();
        for (DebeziumRecord record : records) {
            parser.flatMap(record, new ListCollector<>(events));
        }
        return events;
    }

    private void commit(DebeziumRecord... records) throws IOException {
        sink.commit(parse(records).toArray(SyncEvent[]::new));
    }

    private void startParser() throws Exception {
        parser = DebeziumJson.of(DebeziumRecord::keyBytes, DebeziumRecord::valueBytes);
        parser.initializeState(new StateInitializationContextImpl(null, state, null, null, null));
    }

    private void restore() throws Exception {
        parser.snapshotState(new StateSnapshotContextSynchronousImpl(1, 1));
        sink.restore(sink.barrier());
        startParser();
    }

    private List<String> rows() {
        return sink.table(TABLE).rows().stream().map(Mirrors::text).sorted().toList();
    }
}
