package io.deltaj.flink.sync.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

class EventQueueTest {
    private static final RowType TYPE = RowType.of(VarCharType.STRING_TYPE);
    private static final List<SourceSchema> SCHEMAS =
            List.of(SourceSchema.of(TYPE), SourceSchema.of(TYPE, "f0"));

    private final Random random = new Random(3);
    private final RowDataSerializer serializer = new RowDataSerializer(TYPE);
    @TempDir private Path folder;

    @Test
    void interleavedQueuesGiveBackEveryKindOfEventInOrderWhereverTheyKeptIt() throws IOException {
        try (QueueSpace space = new QueueSpace(folder)) {
            List<EventQueue> queues = List.of(new EventQueue(space), new EventQueue(space));
            List<List<SyncEvent>> added = List.of(new ArrayList<>(), new ArrayList<>());
            for (int i = 0; i < 3000; i++) {
                int table = random.nextInt(2);
                SyncEvent event = randomEvent();
                queues.get(table).add(event);
                added.get(table).add(copy(event));
                if (random.nextInt(200) == 0) {
                    queues.get(table).spill();
                }
            }
            assertThat(space.diskBytes()).isPositive();
            assertThat(space.heapBytes()).isPositive();

            for (int table = 0; table < 2; table++) {
                List<SyncEvent> drained = new ArrayList<>();
                queues.get(table).drain(event -> drained.add(copy(event)));
                assertThat(drained).isEqualTo(added.get(table));
            }
            assertThat(space.heapBytes()).isZero();
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aDiskThatCannotBeWrittenIsNamed() throws IOException {
        EventQueue queue = new EventQueue(new QueueSpace(Files.createFile(folder.resolve("file"))));
        queue.add(randomEvent());

        assertThatThrownBy(queue::spill).hasMessageContainingAll(folder.toString(), "io.tmp.dirs");
    }

    private SyncEvent randomEvent() {
        SourceTable table = SourceTable.of("shard" + random.nextInt(2), "orders");
        SourceSchema schema = SCHEMAS.get(random.nextInt(2));
        SourcePosition position =
                random.nextBoolean()
                        ? null
                        : new SourcePosition(random.nextLong(), random.nextLong());
        String text = Long.toString(random.nextLong()).repeat(random.nextInt(100) == 0 ? 5000 : 1);
        return switch (random.nextInt(40)) {
            case 0 -> new SyncEvent.TruncateTable(table, position);
            case 1 -> new SyncEvent.DefineTable(table, schema);
            case 2 -> new SyncEvent.Unreadable(null, Map.of("value", text), "it is bad", "Fix it");
            default ->
                    new RowChange(
                            table,
                            schema,
                            serializer.toBinaryRow(
                                    GenericRowData.ofKind(
                                            RowKind.fromByteValue((byte) random.nextInt(4)),
                                            StringData.fromString(text))),
                            random.nextInt(5) == 0 ? List.of("f0") : List.of(),
                            position);
        };
    }

    private static SyncEvent copy(SyncEvent event) {
        return event instanceof RowChange change
                ? new RowChange(
                        change.table(),
                        change.schema(),
                        ((BinaryRowData) change.row()).copy(),
                        change.unchanged(),
                        change.position())
                : event;
    }
}
