package io.deltaj.flink.data.mark;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.key.KeyHasher;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * A remembered delete. It has a hash in place of the key, so that it keeps nothing of the row but
 * its order value.
 *
 * @param routingHash the key's {@link RoutingHash}
 * @param high with {@code low}, the key's hash by {@link #hasher}
 * @param order from an {@link OrderEncoder}
 * @param expires in epoch milliseconds
 */
@Internal
@SuppressWarnings("ArrayRecordComponent")
public record DeleteMark(int routingHash, long high, long low, byte[] order, long expires) {
    /** Returns the hasher whose {@link KeyHasher#sipHash} marks store. It has no secret. */
    public static KeyHasher hasher() {
        return new KeyHasher(0, 0);
    }

    void write(DataOutput out) throws IOException {
        out.writeInt(routingHash);
        out.writeLong(high);
        out.writeLong(low);
        StateCodec.writeBytes(out, order);
        out.writeLong(expires);
    }

    static DeleteMark read(DataInput in) throws IOException {
        return new DeleteMark(
                in.readInt(),
                in.readLong(),
                in.readLong(),
                StateCodec.readBytes(in),
                in.readLong());
    }
}
