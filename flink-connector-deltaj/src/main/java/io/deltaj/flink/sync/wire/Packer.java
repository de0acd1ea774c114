package io.deltaj.flink.sync.wire;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.TargetNames;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Makes parcels of one subtask's events, and leaves out those of the tables that are not selected.
 */
@Internal
public final class Packer {
    private static final Logger LOG = LoggerFactory.getLogger(Packer.class);

    /** Rows of an old and a new schema may alternate, as when they come from several partitions. */
    private static final int SLOTS_PER_TABLE = 8;

    private final TargetNames names;
    private final Consumer<Parcel> output;
    private final Map<SourceTable, Table> tables = new HashMap<>();

    /** Starts at a random number, so that the slots of all senders differ. */
    private long nextSlot = new SecureRandom().nextLong();

    /** The slots of dropped tables, so that temporary tables do not fill the writers' heap. */
    private final Deque<Long> freeSlots = new ArrayDeque<>();

    private boolean selectedAny;

    /** The output must have sent or copied a parcel when it returns. */
    public Packer(TargetNames names, Consumer<Parcel> output) {
        this.names = names;
        this.output = output;
    }

    /** Returns false if the event's table is not mirrored. */
    public boolean send(SyncEvent event) {
        SourceTable source = event.table();
        if (source == null) {
            output.accept(new Parcel.Notice(TargetNames.hashOf(names.strays()), event));
            return true;
        }
        Table table = tables.computeIfAbsent(source, Table::new);
        if (event instanceof SyncEvent.DropTable) {
            tables.remove(source);
            table.slots.forEach(slot -> freeSlots.add(slot.number()));
        }
        if (!table.selected) {
            return false;
        }
        if (event instanceof SyncEvent.RowChange change) {
            Slot slot = table.slotFor(change.schema());
            output.accept(
                    new Parcel.Body(
                            table.route,
                            slot.number(),
                            slot.rows().encode(change.row()),
                            change.unchanged(),
                            change.position(),
                            change.repeated()));
        } else {
            output.accept(new Parcel.Notice(table.route, event));
        }
        return true;
    }

    private long freeSlot() {
        return freeSlots.isEmpty() ? nextSlot++ : freeSlots.pop();
    }

    private record Slot(long number, SourceSchema schema, SourceRows rows) {}

    private final class Table {
        private final SourceTable name;
        private final boolean selected;
        private final int route;

        /** The latest comes first. */
        private final Deque<Slot> slots = new ArrayDeque<>(1);

        Table(SourceTable name) {
            this.name = name;
            this.selected = names.selects(name);
            this.route = TargetNames.hashOf(names.targetOf(name));
            selectedAny |= selected;
            if (!selectedAny) {
                LOG.warn(
                        "Source table {} is left out by 'sync.include' or 'sync.exclude', like all that this subtask has seen so far",
                        name);
            } else if (!selected) {
                LOG.info("Source table {} is left out by 'sync.include' or 'sync.exclude'", name);
            }
        }

        Slot slotFor(SourceSchema schema) {
            for (Slot slot : slots) {
                if (slot.schema().equals(schema)) {
                    return slot;
                }
            }
            long number = slots.size() < SLOTS_PER_TABLE ? freeSlot() : slots.removeLast().number();
            Slot slot = new Slot(number, schema, new SourceRows(name, schema.rowType()));
            slots.addFirst(slot);
            output.accept(new Parcel.Heading(route, number, name, schema));
            return slot;
        }
    }
}
