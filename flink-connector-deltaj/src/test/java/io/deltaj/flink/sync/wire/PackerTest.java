package io.deltaj.flink.sync.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

class PackerTest {
    private static final SourceTable ORDERS = SourceTable.of("shop", "orders");

    private final Unpacker unpacker = new Unpacker();
    private final List<SyncEvent> arrived = new ArrayList<>();

    @Test
    void rowsKeepTheirSchemasWhileSendersAlternateAmongMany() {
        List<Packer> senders = List.of(packer(), packer());
        Random random = new Random(7);

        for (int i = 0; i < 500; i++) {
            SourceTable table = SourceTable.of("shop", "t" + random.nextInt(3));
            SourceSchema schema =
                    SourceSchema.of(
                            RowType.of(
                                    new LogicalType[] {new IntType()},
                                    new String[] {"c" + random.nextInt(20)}));
            SyncEvent.RowChange sent =
                    SyncEvent.row(table, schema, GenericRowData.ofKind(RowKind.DELETE, i));
            sent = i % 2 == 0 ? sent : sent.at(new SourcePosition(i, -i));
            sent = i % 3 == 0 ? sent : sent.keeping(List.of("large"));

            senders.get(random.nextInt(2)).send(sent);

            SyncEvent.RowChange got = (SyncEvent.RowChange) arrived.get(i);
            assertThat(got)
                    .isEqualTo(
                            new SyncEvent.RowChange(
                                    table, schema, got.row(), sent.unchanged(), sent.position()));
            assertThat(got.row().getInt(0)).isEqualTo(i);
            assertThat(got.row().getRowKind()).isEqualTo(RowKind.DELETE);
        }
    }

    @Test
    void everyOtherEventArrivesUnlessItsTableIsExcluded() {
        List<SyncEvent> events =
                List.of(
                        new SyncEvent.DefineTable(
                                ORDERS,
                                SourceSchema.of(TestTables.rowType("id INT"))
                                        .withDefaults(GenericRowData.of(5))),
                        new SyncEvent.RenameColumn(ORDERS, "a", "b"),
                        new SyncEvent.DropColumn(ORDERS, "b"),
                        new SyncEvent.TruncateTable(ORDERS, new SourcePosition(1, 2)),
                        new SyncEvent.DropTable(ORDERS),
                        new SyncEvent.Unreadable(
                                null, Map.of("value", "{"), "it is cut off", "Repair it"));
        Packer packer = packer();

        events.forEach(packer::send);

        assertThat(packer.send(new SyncEvent.DropTable(SourceTable.of("shop", "audit")))).isFalse();
        assertThat(arrived).isEqualTo(events);
    }

    @Test
    void aRowOfAnotherTypeThanItsSchemaIsRefused() {
        SourceSchema schema = SourceSchema.of(TestTables.rowType("total DECIMAL(10, 2)"));
        DecimalData otherScale = DecimalData.fromBigDecimal(new BigDecimal("1.5"), 10, 1);

        for (RowData row :
                List.of(
                        GenericRowData.of(otherScale),
                        GenericRowData.of("1.50"),
                        GenericRowData.of(null, null))) {
            assertThatThrownBy(() -> packer().send(SyncEvent.row(ORDERS, schema, row)))
                    .hasMessageContaining("Table shop.orders: a row is not of its schema");
        }
    }

    @Test
    void decimalOfAnotherScaleIsRefusedAtAnyDepth() {
        DecimalData tenths = DecimalData.fromUnscaledLong(15, 5, 1);
        Map<String, Object> values =
                Map.of(
                        "ROW<price DECIMAL(5, 2)>", GenericRowData.of(tenths),
                        "ARRAY<DECIMAL(5, 2)>", new GenericArrayData(new Object[] {null, tenths}),
                        "MAP<INT, ARRAY<DECIMAL(5, 2)>>",
                                new GenericMapData(
                                        Map.of(1, new GenericArrayData(new Object[] {tenths}))),
                        "MAP<DECIMAL(5, 2), INT>", new GenericMapData(Map.of(tenths, 1)));

        values.forEach(
                (type, value) -> {
                    RowData row = GenericRowData.of(value);
                    new SourceRows(ORDERS, TestTables.rowType("c " + type.replace("5, 2", "5, 1")))
                            .encode(row);
                    assertThatThrownBy(
                                    () ->
                                            new SourceRows(ORDERS, TestTables.rowType("c " + type))
                                                    .encode(row))
                            .hasMessageContainingAll("`c`", "DECIMAL(5, 1)");
                });
    }

    /** A thousand tables would each keep the buffer of their largest row. */
    @Test
    void bufferOfALargeRowIsNotKept() {
        SourceRows rows = new SourceRows(ORDERS, TestTables.rowType("c BYTES"));
        assertThat(rows.encode(GenericRowData.of(new byte[1 << 20])).getBinary(0)).hasSize(1 << 20);

        assertThat(rows.encode(GenericRowData.of(new byte[1])).getSegments()[0].size())
                .isLessThan(1024);
    }

    @Test
    void temporaryTablesTakeTheSlotsOfDroppedOnes() {
        Set<Long> slots = new HashSet<>();
        Packer packer =
                new Packer(
                        SyncSpec.parse(Map.of("warehouse", "/lake"), null).names(),
                        parcel -> {
                            if (parcel instanceof Parcel.Heading heading) {
                                slots.add(heading.slot());
                            }
                            if (unpacker.open(parcel) instanceof SyncEvent.RowChange row) {
                                assertThat(row.table().table())
                                        .isEqualTo("t" + row.row().getInt(0));
                            }
                        });
        SourceSchema schema = SourceSchema.of(TestTables.rowType("id INT"));

        for (int i = 0; i < 100; i++) {
            SourceTable table = SourceTable.of("shop", "t" + i % 7);
            packer.send(SyncEvent.row(table, schema, GenericRowData.of(i % 7)));
            if (i % 7 != 0) {
                packer.send(new SyncEvent.DropTable(table));
            }
        }

        assertThat(slots).hasSize(2);
    }

    private Packer packer() {
        return new Packer(
                SyncSpec.parse(Map.of("warehouse", "/data/lake", "sync.exclude", "audit"), null)
                        .names(),
                this::transmit);
    }

    private void transmit(Parcel parcel) {
        try {
            DataOutputSerializer bytes = new DataOutputSerializer(64);
            new ParcelSerializer().serialize(parcel, bytes);
            Optional.ofNullable(
                            unpacker.open(
                                    new ParcelSerializer()
                                            .deserialize(
                                                    new DataInputDeserializer(
                                                            bytes.getCopyOfBuffer()))))
                    .ifPresent(arrived::add);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
