package io.deltaj.flink.sync.wire;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.sync.event.SourcePosition;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.util.InstantiationUtil;

import java.io.IOException;
import java.util.List;

/** Writes a row as its bytes, and the rare other parcels by Java serialization. */
@Internal
public final class ParcelSerializer extends TypeSerializerSingleton<Parcel> {
    private static final long serialVersionUID = 1L;
    private static final int IS_BODY = 1;
    private static final int HAS_POSITION = 2;
    private static final int HAS_UNCHANGED = 4;
    private static final int IS_REPEATED = 8;

    @Override
    public void serialize(Parcel parcel, DataOutputView out) throws IOException {
        if (!(parcel instanceof Parcel.Body body)) {
            out.writeByte(0);
            StateCodec.writeBytes(out, InstantiationUtil.serializeObject(parcel));
            return;
        }
        SourcePosition position = body.position();
        boolean keeps = !body.unchanged().isEmpty();
        out.writeByte(
                IS_BODY
                        | (position == null ? 0 : HAS_POSITION)
                        | (keeps ? HAS_UNCHANGED : 0)
                        | (body.repeated() ? IS_REPEATED : 0));
        out.writeLong(body.slot());
        BinaryRowData row = body.row();
        out.writeInt(row.getArity());
        out.writeInt(row.getSizeInBytes());
        BinarySegmentUtils.copyToView(
                row.getSegments(), row.getOffset(), row.getSizeInBytes(), out);
        if (keeps) {
            StateCodec.writeList(out, body.unchanged(), StateCodec::writeString);
        }
        if (position != null) {
            out.writeLong(position.millis());
            out.writeLong(position.offset());
        }
    }

    @Override
    public Parcel deserialize(DataInputView in) throws IOException {
        int flags = in.readByte();
        if ((flags & IS_BODY) == 0) {
            try {
                return InstantiationUtil.deserializeObject(
                        StateCodec.readBytes(in), Parcel.class.getClassLoader());
            } catch (ClassNotFoundException e) {
                throw new IOException(e);
            }
        }
        long slot = in.readLong();
        BinaryRowData row = new BinaryRowData(in.readInt());
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        return new Parcel.Body(
                0,
                slot,
                row,
                (flags & HAS_UNCHANGED) == 0
                        ? List.of()
                        : StateCodec.readList(in, StateCodec::readString),
                (flags & HAS_POSITION) == 0
                        ? null
                        : new SourcePosition(in.readLong(), in.readLong()),
                (flags & IS_REPEATED) != 0);
    }

    @Override
    public Parcel deserialize(Parcel reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public Parcel copy(Parcel from) {
        return from instanceof Parcel.Body body
                ? new Parcel.Body(
                        body.route(),
                        body.slot(),
                        body.row().copy(),
                        body.unchanged(),
                        body.position(),
                        body.repeated())
                : from;
    }

    @Override
    public Parcel copy(Parcel from, Parcel reuse) {
        return copy(from);
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
        serialize(deserialize(source), target);
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public Parcel createInstance() {
        return new Parcel.Body(0, 0, new BinaryRowData(0), List.of(), null, false);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public TypeSerializerSnapshot<Parcel> snapshotConfiguration() {
        return new ParcelSnapshot();
    }

    /** Flink asks every serializer for one. */
    public static final class ParcelSnapshot extends SimpleTypeSerializerSnapshot<Parcel> {
        public ParcelSnapshot() {
            super(ParcelSerializer::new);
        }
    }
}
