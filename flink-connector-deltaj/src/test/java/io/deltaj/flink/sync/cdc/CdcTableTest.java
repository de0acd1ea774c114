package io.deltaj.flink.sync.cdc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.cdc.common.data.GenericRecordData;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.data.TimestampData;
import org.apache.flink.cdc.common.data.binary.BinaryStringData;
import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.ChangeEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.DropColumnEvent;
import org.apache.flink.cdc.common.event.DropTableEvent;
import org.apache.flink.cdc.common.event.FlushEvent;
import org.apache.flink.cdc.common.event.RenameColumnEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypes;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

class CdcTableTest {
    private static final TableId ID = TableId.tableId("shop", "t");
    private static final SourceTable NAME = SourceTable.of("shop", "t");
    private static final String UNCHANGED = "__debezium_unavailable_value";
    private static final Column NUMBER = Column.physicalColumn("n", DataTypes.INT(), null, "7");
    private static final Schema SCHEMA =
            Schema.newBuilder()
                    .physicalColumn("id", DataTypes.INT())
                    .physicalColumn("a", DataTypes.STRING().notNull())
                    .primaryKey("id")
                    .build();

    private StoredColumns stored = new StoredColumns(List.of("id", "a"), List.of("id"));
    private final CdcTable table = new CdcTable(NAME, () -> stored);
    private final ChangeGuard guard = new ChangeGuard();

    @Test
    void anUpdateOfTheKeyDeletesTheOldRow() {
        define(SCHEMA);

        assertThat(update(record(1, "x"), record(1, "y"))).containsExactly("+U(1,y)");
        assertThat(update(record(1, "y"), record(2, "y"))).containsExactly("-D(1,y)", "+I(2,y)");
        assertThat(update(record(null, null), record(2, "z"))).containsExactly("+U(2,z)");
        assertThat(send(DataChangeEvent.replaceEvent(ID, record(2, "w"))))
                .containsExactly("+U(2,w)");
    }

    @Test
    void aPlaceholderTakesTheOldValueOrKeepsTheStoredOne() {
        define(SCHEMA);

        assertThat(update(record(1, "large"), record(2, UNCHANGED)))
                .containsExactly("-D(1,large)", "+I(2,large)");
        assertThat(update(null, record(2, UNCHANGED))).containsExactly("+U(2,null) keeping [a]");
        assertThat(send(DataChangeEvent.deleteEvent(ID, record(2, UNCHANGED))))
                .containsExactly("-D(2,null)");
    }

    @Test
    void aMadeUpSchemaMayBeAheadOfTheChangesAndOfTheRealOne() {
        AddColumnEvent add = add(NUMBER);
        table.translate(new CreateTableEvent(ID, SchemaUtils.applySchemaChangeEvent(SCHEMA, add)));

        assertThat(send(new CreateTableEvent(ID, SCHEMA))).isEmpty();
        assertThat(send(add)).containsExactly("define [id, a, n] filling 7");
        assertThat(send(DataChangeEvent.insertEvent(ID, record(1, "x", 2))))
                .containsExactly("+I(1,x,2)");
    }

    static Stream<SchemaChangeEvent> changes() {
        return Stream.of(
                new RenameColumnEvent(ID, Map.of("id", "code")),
                new AlterColumnTypeEvent(
                        ID, Map.of("id", DataTypes.BIGINT()), Map.of("id", DataTypes.INT())),
                new DropColumnEvent(ID, List.of("a")));
    }

    @ParameterizedTest
    @MethodSource("changes")
    void aChangeThatTheMadeUpSchemaHasStillReachesTheTable(SchemaChangeEvent change) {
        CdcTable inOrder = new CdcTable(NAME, () -> stored);
        inOrder.translate(new CreateTableEvent(ID, SCHEMA));
        inOrder.takeDefinition();
        table.translate(
                new CreateTableEvent(ID, SchemaUtils.applySchemaChangeEvent(SCHEMA, change)));

        assertThat(table.translate(change)).containsAll(inOrder.translate(change));

        table.takeDefinition();
        assertThat(table.translate(add(NUMBER))).isEqualTo(inOrder.translate(add(NUMBER)));
    }

    @ParameterizedTest
    @MethodSource("changes")
    void rowsThatWereReadInSuchASchemaFailTheJob(SchemaChangeEvent change) {
        define(SchemaUtils.applySchemaChangeEvent(SCHEMA, change));

        assertThatThrownBy(
                        () -> {
                            table.translate(DataChangeEvent.insertEvent(ID, record(null, null)));
                            table.translate(change);
                        })
                .hasMessageMatching(".*(too early|2 fields).*");
    }

    @Test
    void aRepeatedRenameOrDropDoesNothing() {
        define(SCHEMA);

        for (SchemaChangeEvent change :
                List.of(
                        new RenameColumnEvent(ID, Map.of("a", "b")),
                        new DropColumnEvent(ID, List.of("b")))) {
            assertThat(send(change)).hasSize(1);
            assertThat(send(change)).isEmpty();
        }
    }

    @Test
    void swappedNamesNeverCollideAndTheKeyFollows() {
        define(SCHEMA);
        List<String> names = new ArrayList<>(SCHEMA.getColumnNames());

        for (SyncEvent event :
                table.translate(new RenameColumnEvent(ID, Map.of("a", "id", "id", "a")))) {
            SyncEvent.RenameColumn rename = (SyncEvent.RenameColumn) event;
            assertThat(names).doesNotContain(rename.newName());
            names.set(names.indexOf(rename.column()), rename.newName());
        }

        assertThat(names).containsExactly("a", "id");
        assertThat(
                        ((SyncEvent.RowChange)
                                        table.translate(
                                                        DataChangeEvent.insertEvent(
                                                                ID, record(1, "x")))
                                                .get(0))
                                .schema()
                                .key())
                .containsExactly("a");
    }

    @Test
    void aKeyThatTheRegistryKnowsByItsOldNameComesFromTheTable() {
        stored = new StoredColumns(List.of("code", "a"), List.of("code"));
        define(
                SchemaUtils.applySchemaChangeEvent(
                        SCHEMA, new RenameColumnEvent(ID, Map.of("id", "code"))));

        assertThat(update(record(1, "x"), record(2, "x"))).containsExactly("-D(1,x)", "+I(2,x)");
    }

    @Test
    void theSchemaThatIsMadeUpForADropCreatesNoTable() {
        table.translate(new CreateTableEvent(ID, SCHEMA));

        assertThat(table.translate(new DropTableEvent(ID)))
                .containsExactly(new SyncEvent.DropTable(NAME));
        assertThat(table.takeDefinition()).isEmpty();
        table.translate(new CreateTableEvent(ID, SCHEMA));
        assertThat(send(DataChangeEvent.insertEvent(ID, record(1, "x"))))
                .containsExactly("define [id, a]", "+I(1,x)");
    }

    @Test
    void aSwapThatTheMadeUpSchemaHasFailsTheJob() {
        RenameColumnEvent swap = new RenameColumnEvent(ID, Map.of("a", "id", "id", "a"));
        define(SchemaUtils.applySchemaChangeEvent(SCHEMA, swap));

        assertThatThrownBy(() -> send(swap)).hasMessageContaining("too early");
    }

    @Test
    void aRenameToATakenNameIsRefused() {
        define(SCHEMA);

        assertThatThrownBy(() -> send(new RenameColumnEvent(ID, Map.of("a", "id"))))
                .hasMessageContainingAll("shop.t", "two columns one name");
    }

    @Test
    void theRowsOfATableThatReturnsAreBadInput() {
        table.translate(new CreateTableEvent(ID, SCHEMA));
        guard.map(new DropTableEvent(ID));

        assertThat(guarded(DataChangeEvent.insertEvent(ID, record("other", 1))))
                .singleElement()
                .asString()
                .contains("Unreadable", "dropped and created again");
        assertThat(table.takeDefinition()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"ADD_COLUMN, ' filling 7'", "RENAME_COLUMN, ''", "CREATE_TABLE, ''"})
    void onlyAColumnThatTheSourceAddedFillsStoredRows(SchemaChangeEventType cause, String fill) {
        define(SCHEMA);
        guard.map(new FlushEvent(0, List.of(ID), cause));

        assertThat(guarded(add(NUMBER))).containsExactly("define [id, a, n]" + fill);
    }

    @Test
    void aTypeThatAMergeWidensUnderAnotherSubtaskFailsTheJob() {
        AlterColumnTypeEvent widen =
                new AlterColumnTypeEvent(
                        ID, Map.of("id", DataTypes.BIGINT()), Map.of("id", DataTypes.INT()));
        guard.map(new FlushEvent(0, List.of(ID), SchemaChangeEventType.CREATE_TABLE));
        assertThat(guard.map(widen)).isSameAs(widen);

        guard.map(new FlushEvent(1, List.of(ID), SchemaChangeEventType.CREATE_TABLE));
        assertThatThrownBy(() -> guard.map(widen)).hasMessageContaining("a route widened [id]");

        guard.map(new FlushEvent(0, List.of(ID), SchemaChangeEventType.ALTER_COLUMN_TYPE));
        assertThat(guard.map(widen)).isSameAs(widen);
    }

    @Test
    void aRowOfAnEarlierSchemaIsReadInItAndOneOfAnUnknownSchemaIsRefused() {
        define(SCHEMA);
        table.translate(new AddColumnEvent(ID, List.of(AddColumnEvent.first(NUMBER))));

        assertThat(send(DataChangeEvent.insertEvent(ID, record(1, "x"))))
                .containsExactly("+I(1,x)");
        assertThatThrownBy(() -> send(DataChangeEvent.insertEvent(ID, record(1, 2, "x", 3))))
                .hasMessageContainingAll("shop.t", "4 fields", "[n, id, a]");
    }

    @Test
    void nanosecondsAreBadInputButDoNotHoldUpADelete() {
        define(
                SchemaUtils.applySchemaChangeEvent(
                        SCHEMA, add(Column.physicalColumn("at", DataTypes.TIMESTAMP(9)))));
        RecordData row = record(1, "x", TimestampData.fromMillis(0, 1));

        SyncEvent.Unreadable bad =
                (SyncEvent.Unreadable) table.translate(DataChangeEvent.insertEvent(ID, row)).get(0);

        assertThat(bad.cause()).contains("`at`", "nanoseconds");
        assertThat(bad.input())
                .containsEntry("at", "1970-01-01T00:00:00.000000001")
                .containsEntry("id", "1");
        assertThat(send(DataChangeEvent.deleteEvent(ID, row))).containsExactly("-D(1,x,null)");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
            STRING | new | new
            STRING | 'it''s'::character varying | it's
            STRING | gen_random_uuid() |
            STRING | CURRENT_USER |
            STRING | NULL::text |
            STRING | 'a' + 'b' |
            INT | '-1'::integer | -1
            INT | nextval('s'::regclass) |
            DECIMAL | 1.5 | 1.50
            BOOLEAN | 1 | true
            DATE | 1970-01-03 | 2
            DATE | 0000-00-00 |
            TIME | '13:05:00'::time without time zone | 13:05:00
            TIMESTAMP | 2020-01-02 03:04:05 | 2020-01-02T03:04:05
            TIMESTAMP | 1970-01-01 00:00:00 |
            TIMESTAMP_LTZ | 2020-01-02 03:04:05 |
            TIMESTAMP_LTZ | '2020-01-02 03:04:05+01'::timestamp with time zone | 2020-01-02T02:04:05
            """)
    void onlyALiteralDefaultFillsStoredRows(String type, String expression, String fill)
            throws Exception {
        define(SCHEMA);
        DataType declared =
                type.equals("DECIMAL")
                        ? DataTypes.DECIMAL(5, 2)
                        : (DataType) DataTypes.class.getMethod(type).invoke(null);

        assertThat(send(add(Column.physicalColumn("n", declared, null, expression))))
                .containsExactly("define [id, a, n]" + (fill == null ? "" : " filling " + fill));
    }

    private void define(Schema schema) {
        table.translate(new CreateTableEvent(ID, schema));
        assertThat(table.takeDefinition()).hasSize(1);
    }

    private static AddColumnEvent add(Column column) {
        return new AddColumnEvent(ID, List.of(AddColumnEvent.last(column)));
    }

    private List<String> update(RecordData before, RecordData after) {
        return send(DataChangeEvent.updateEvent(ID, before, after));
    }

    private List<String> guarded(ChangeEvent event) {
        return send((ChangeEvent) guard.map(event));
    }

    private List<String> send(ChangeEvent event) {
        return table.translate(event).stream().map(CdcTableTest::describe).toList();
    }

    private static String describe(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return change.row()
                    + (change.unchanged().isEmpty() ? "" : " keeping " + change.unchanged());
        } else if (event instanceof SyncEvent.DefineTable define) {
            RowType type = define.schema().rowType();
            RowData defaults = define.schema().defaults();
            return "define "
                    + type.getFieldNames()
                    + (defaults == null
                            ? ""
                            : " filling "
                                    + RowData.createFieldGetter(type.getTypeAt(2), 2)
                                            .getFieldOrNull(defaults));
        }
        return event.toString();
    }

    private static RecordData record(Object... values) {
        return GenericRecordData.of(
                Arrays.stream(values)
                        .map(
                                value ->
                                        value instanceof String text
                                                ? BinaryStringData.fromString(text)
                                                : value)
                        .toArray());
    }
}
