package io.deltaj.flink.sync.step;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.log.action.Metadata;

import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** The stored form of an {@link Alteration}. */
final class AlterationCodec {
    /** The names are stored. */
    private enum Kind {
        EXTEND,
        RENAME,
        REMOVE,
        SET_KEY,
        SET_PROPERTIES,
        TRUNCATE,
        DROP,
        RECREATE
    }

    private AlterationCodec() {}

    static void write(DataOutput out, Alteration alteration) throws IOException {
        if (alteration instanceof Alteration.Extend extend) {
            StateCodec.writeEnum(out, Kind.EXTEND);
            StateCodec.writeSchema(out, extend.schema());
            StateCodec.writeBytes(out, extend.fill());
        } else if (alteration instanceof Alteration.Rename rename) {
            StateCodec.writeEnum(out, Kind.RENAME);
            StateCodec.writeString(out, rename.column());
            StateCodec.writeString(out, rename.newName());
        } else if (alteration instanceof Alteration.Remove remove) {
            StateCodec.writeEnum(out, Kind.REMOVE);
            StateCodec.writeString(out, remove.column());
        } else if (alteration instanceof Alteration.SetKey key) {
            StateCodec.writeEnum(out, Kind.SET_KEY);
            StateCodec.writeList(out, key.columns(), StateCodec::writeString);
        } else if (alteration instanceof Alteration.SetProperties set) {
            StateCodec.writeEnum(out, Kind.SET_PROPERTIES);
            StateCodec.writeMap(out, set.properties());
        } else if (alteration instanceof Alteration.Truncate truncate) {
            StateCodec.writeEnum(out, Kind.TRUNCATE);
            writePosition(out, truncate.position());
        } else if (alteration instanceof Alteration.Drop) {
            StateCodec.writeEnum(out, Kind.DROP);
        } else {
            StateCodec.writeEnum(out, Kind.RECREATE);
            StateCodec.writeAction(out, ((Alteration.Recreate) alteration).definition());
        }
    }

    static Alteration read(DataInput in) throws IOException {
        return switch (StateCodec.readEnum(in, Kind.class)) {
            case EXTEND ->
                    new Alteration.Extend(StateCodec.readSchema(in), StateCodec.readBytes(in));
            case RENAME ->
                    new Alteration.Rename(StateCodec.readString(in), StateCodec.readString(in));
            case REMOVE -> new Alteration.Remove(StateCodec.readString(in));
            case SET_KEY -> new Alteration.SetKey(StateCodec.readList(in, StateCodec::readString));
            case SET_PROPERTIES -> new Alteration.SetProperties(StateCodec.readMap(in));
            case TRUNCATE -> new Alteration.Truncate(readPosition(in));
            case DROP -> new Alteration.Drop();
            case RECREATE -> new Alteration.Recreate(StateCodec.readAction(in, Metadata.class));
        };
    }

    static void writePosition(DataOutput out, @Nullable SourcePosition position)
            throws IOException {
        StateCodec.writeNullable(
                out,
                position,
                (target, given) -> {
                    target.writeLong(given.millis());
                    target.writeLong(given.offset());
                });
    }

    static @Nullable SourcePosition readPosition(DataInput in) throws IOException {
        return StateCodec.readNullable(
                in, source -> new SourcePosition(source.readLong(), source.readLong()));
    }
}
