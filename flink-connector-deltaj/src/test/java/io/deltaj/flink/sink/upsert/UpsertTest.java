package io.deltaj.flink.sink.upsert;

import static io.deltaj.flink.sink.People.CHANGE_FEED;
import static io.deltaj.flink.sink.People.COLUMNS;
import static io.deltaj.flink.sink.People.change;
import static io.deltaj.flink.sink.People.delete;
import static io.deltaj.flink.sink.People.lastChanges;
import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.put;

import static org.apache.flink.types.RowKind.DELETE;
import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.FileStats;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class UpsertTest extends SinkFixture {

    @Test
    void aValueFromAnAbortedCheckpointIsSupersededByTheNext() throws Exception {
        SinkHarness job = streaming(keyedSink()).start(1);
        job.write(put(1, "oslo", 1), put(2, "oslo", 1)).abortAfter(0);
        job.write(put(1, "oslo", 2), delete(2)).checkpoint();

        assertThat(people(table)).containsExactly("1:oslo:2");
        assertThat(table.files()).hasSize(1);
        assertThat(table.snapshot().getMetadata().configuration())
                .containsAllEntriesOf(TestTables.DELETION_VECTORS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLastOperationOnAKeyWins(boolean inBatch) throws Exception {
        People.create(path);
        table.append(Row.of(1, "old", 0), Row.of(2, "old", 0), Row.of(4, "old", 0));
        SinkHarness job = (inBatch ? batch(keyedSink()) : streaming(keyedSink())).start(3);
        job.write(put(1, "oslo", 1), delete(1), delete(2), put(2, "oslo", 2), delete(9));
        for (int v = 0; v < 5000; v++) {
            job.write(put(3, "city" + v % 7, v));
        }
        job.endInput();
        if (!inBatch) {
            job.checkpoint();
        }
        assertThat(people(table)).containsExactly("2:oslo:2", "3:city1:4999", "4:old:0");
    }

    @Test
    void aKeyMovesToAnotherPartitionWithOrWithoutABeforeImage() throws Exception {
        People.create(path);
        SinkHarness job = streaming(keyedSink()).start(2);
        job.write(put(1, "oslo", 1), put(2, "oslo", 1)).checkpoint();
        job.write(change(UPDATE_BEFORE, 1, "oslo", 1), change(UPDATE_AFTER, 1, "rome", 2));
        job.write(change(UPDATE_AFTER, 2, "bern", 2)).checkpoint();

        assertThat(people(table)).containsExactly("1:rome:2", "2:bern:2");
        assertThat(table.files()).as("emptied files are removed").hasSize(2);
    }

    @Test
    void aSecondInsertReplacesTheFirstAndADeleteNeedsOnlyTheKey() throws Exception {
        SinkHarness job =
                streaming(keyedSink("id INT NOT NULL, city STRING NOT NULL, v INT NOT NULL", "ID"))
                        .start(2);
        job.write(put(1, "oslo", 1)).checkpoint();
        job.write(put(1, "oslo", 2)).checkpoint();
        assertThat(people(table)).containsExactly("1:oslo:2");

        job.write(delete(1)).checkpoint();
        assertThat(people(table)).isEmpty();
        assertThat(sideFiles()).isEmpty();
    }

    @Test
    void theChangeFeedHasEachKeysNetChangeWithTheStoredPreImage() throws Exception {
        People.create(path, CHANGE_FEED);
        table.append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 1), Row.of(3, "oslo", 1));
        SinkHarness job = streaming(keyedSink()).start(2);
        job.write(change(UPDATE_BEFORE, 1, "wrong", 99), put(1, "bern", 2), put(1, "rome", 3));
        job.write(delete(2), put(4, "oslo", 1), put(5, "oslo", 1), delete(5), delete(6))
                .checkpoint();

        assertThat(lastChanges(table))
                .containsExactlyInAnyOrder(
                        "-U 1:oslo:1", "+U 1:rome:3", "-D 2:oslo:1", "+I 4:oslo:1");
        assertThat(table.log().getCommitInfoAt(2).operationMetrics())
                .containsEntry("numOutputRows", "2")
                .containsEntry("numRemovedRows", "2");
    }

    @Test
    void rowsThatShareAKeyAreAllReplacedAndNullKeysAreLeftAlone() throws Exception {
        People.create(path, CHANGE_FEED);
        table.append(Row.of(1, "oslo", 1), Row.of(1, "oslo", 1), Row.of(null, "oslo", 1));
        SinkHarness job = streaming(keyedSink()).start(1);
        table.append(Row.of(1, "oslo", 1));
        job.write(put(1, "oslo", 2), delete(0)).checkpoint();

        assertThat(people(table)).containsExactly("1:oslo:2", "null:oslo:1");
        assertThat(lastChanges(table))
                .containsExactlyInAnyOrder(
                        "-U 1:oslo:1", "-D 1:oslo:1", "-D 1:oslo:1", "+U 1:oslo:2");
    }

    @Test
    void thePartsOfACompositeKeyDoNotRunTogether() throws Exception {
        SinkHarness job =
                streaming(keyedSink("a STRING, b STRING, v INT", "a", "b").partitionBy("a"))
                        .start(2);
        String longText = "é".repeat(500);
        job.write(put("ab", "c", 1), put("a", "bc", 1), put("a", longText, 1), put("a", "", 1))
                .checkpoint();
        job.write(put("a", "bc", 2), change(DELETE, "a", longText, null)).checkpoint();

        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of("ab", "c", 1), Row.of("a", "bc", 2), Row.of("a", "", 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"BIGINT", "DOUBLE", "DECIMAL(20, 2)"})
    void aKeyMatchesInAWiderAndMappedColumn(String type) throws Exception {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put("delta.columnMapping.mode", "id");
        table = TestTables.create(path, "ID " + type + ", city STRING, v INT", properties);
        table.append(COLUMNS, Row.of(10, "oslo", 1), Row.of(20, "oslo", 1), Row.of(30, "oslo", 1));
        streaming(keyedSink()).start(1).write(put(10, "oslo", 2), delete(20)).checkpoint();

        assertThat(table.rows()).extracting(row -> row.getField(2)).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void aFloatKeyInAPartitionIsFoundByTheValueThatItHasAsADouble() throws Exception {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put("delta.enableTypeWidening", "true");
        table = TestTables.create(path, "id FLOAT, v INT", properties, "id");
        batch(keyedSink("id FLOAT, v INT", "id")).start(1).write(put(0.1f, 1)).endInput();
        // Only other engines widen a partition column.
        Metadata narrow = table.snapshot().getMetadata();
        Metadata wide =
                narrow.withSchema(
                        StructType.of()
                                .add("id", PrimitiveType.DOUBLE)
                                .add("v", PrimitiveType.INTEGER));
        Files.write(path.resolve("_delta_log/00000000000000000002.json"), ActionJson.toLine(wide));
        assertThat(table.rows()).containsExactly(Row.of(0.1, 1));

        batch(keyedSink("id DOUBLE, v INT", "id")).start(1).write(put(0.1, 2)).endInput();

        assertThat(table.rows()).containsExactly(Row.of(0.1, 2));
    }

    @Test
    void aFileWithoutStatisticsGetsItsRowCountWithItsVector() throws Exception {
        People.create(path);
        AddFile file = table.write(List.of(Row.of(1, "oslo", 1), Row.of(2, "oslo", 1))).get(0);
        table.commit("WRITE", List.of(file.withStats(null)));
        streaming(keyedSink()).start(1).write(delete(1)).checkpoint();

        assertThat(FileStats.parse(table.files().get(0).stats(), List.of()))
                .isEqualTo(new FileStats(2, false, Map.of()));
    }

    @Test
    void untouchedRowsKeepTheirIdsAndTheCommitClaimsNoMore() throws Exception {
        People.create(path, "delta.enableRowTracking");
        SinkHarness job = streaming(keyedSink()).start(1);
        job.write(put(1, "oslo", 1), put(2, "oslo", 1), put(3, "oslo", 1)).checkpoint();
        job.write(put(1, "oslo", 2)).checkpoint();

        assertThat(table.files())
                .extracting(file -> file.baseRowId() + "@" + file.defaultRowCommitVersion())
                .containsExactlyInAnyOrder("0@1", "3@2");
        assertThat(Files.readString(path.resolve("_delta_log/00000000000000000002.json")))
                .doesNotContain("\"delta.rowTracking.preserved\":\"true\"");
    }

    @Test
    void anOverwriteKeepsOneRowPerKeyOfItsOwnInput() throws Exception {
        People.create(path);
        table.append(Row.of(1, "old", 0), Row.of(2, "old", 0));
        batch(keyedSink().overwrite().partitionOverwrite(PartitionOverwrite.STATIC))
                .start(2)
                .write(put(1, "oslo", 1), put(1, "rome", 2))
                .endInput();

        assertThat(people(table)).containsExactly("1:rome:2");
    }

    @Test
    void aTableWithoutVectorsIsRefusedWithTheStatementThatEnablesThem() {
        TestTables.create(path, COLUMNS);
        assertThatThrownBy(() -> keyedSink().build())
                .hasMessageContaining(
                        "ALTER TABLE delta.`%s` SET ('delta.enableDeletionVectors' = 'true')",
                        store.path(path));
    }

    @Test
    void anAppendOnlyTableAndUnusableKeysAreRefusedWhenTheSinkIsBuilt() {
        assertThatThrownBy(() -> keyedSink(COLUMNS, "idd").build()).hasMessageContaining("`idd`");
        assertThatThrownBy(() -> keyedSink("a ARRAY<INT>, v INT", "a").build())
                .hasMessageContaining("`a` of type ARRAY<INT> cannot be part of a primary key");
        People.create(path, "delta.appendOnly");
        assertThatThrownBy(() -> keyedSink().build()).hasMessageContaining("append-only");
    }

    @Test
    void aKeyThatIsNullOrWouldBeReadAsAnotherFailsTheJob() throws Exception {
        StringData notUtf8 = StringData.fromBytes(new byte[] {'a', (byte) 0xff});
        People.create(path);
        SinkHarness job = streaming(keyedSink(COLUMNS, "id", "city"));
        for (RowData row : List.of(put(1, null, 1), delete(1), put(1, "", 1), put(1, notUtf8, 1))) {
            assertThatThrownBy(() -> job.start(2).write(row))
                    .hasMessageContainingAll("`city`", "primary key");
        }
    }

    @Test
    void damagedDeletesFailTheCommitAndChangeNothing() throws Exception {
        People.create(path);
        SinkHarness job = streaming(keyedSink()).start(1);
        Checkpoint pending = job.write(delete(1)).barrier();
        // The writer has not seen these rows, so the committer needs the keys.
        table.append(Row.of(1, "oslo", 1), Row.of(2, "oslo", 1));
        Path file = sideFiles().get(0);
        byte[] intact = Files.readAllBytes(file);
        for (int i = 0; i < intact.length; i++) {
            byte[] flipped = intact.clone();
            flipped[i] ^= 0x41;
            Files.write(file, i % 2 == 0 ? flipped : Arrays.copyOf(intact, i));
            assertThatThrownBy(() -> job.restore(pending, 1))
                    .hasStackTraceContaining(file.getFileName() + " is damaged");
        }
        assertThat(people(table)).hasSize(2);

        Files.write(file, intact);
        assertThatThrownBy(() -> streaming(keyedSink(COLUMNS, "v")).restore(pending, 1))
                .hasStackTraceContaining("pending deletes by the primary key [id]");
        job.restore(pending, 1);
        assertThat(people(table)).containsExactly("2:oslo:1");
    }

    private List<Path> sideFiles() throws Exception {
        try (Stream<Path> files = Files.list(path.resolve(DeletedKeys.DIRECTORY))) {
            return files.toList();
        }
    }
}
