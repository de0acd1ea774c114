package io.deltaj.flink.data.key;

import io.deltaj.parquet.LittleEndian;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * The hash that sends all rows of a key to one writer. It has no secret, so every process computes
 * the same values, and they must not change between releases, because {@link RangeTag} stores them.
 * An instance is not thread-safe.
 */
@Internal
public final class RoutingHash implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final PrimaryKey key;
    private final RowType rowType;
    private transient @Nullable KeyEncoder encoder;

    RoutingHash(PrimaryKey key, RowType rowType) {
        this.key = key;
        this.rowType = rowType;
    }

    /** A row with a null in its key gets an arbitrary hash, and its writer refuses it. */
    public int of(RowData row) {
        if (encoder == null) {
            encoder = key.encoder(rowType);
        }
        encoder.encode(row);
        return ofEncoded(encoder.bytes(), encoder.length());
    }

    /** Takes the bytes of a {@link KeyEncoder}. */
    public static int ofEncoded(byte[] bytes, int length) {
        long hash = length;
        int at = 0;
        for (; at + Long.BYTES <= length; at += Long.BYTES) {
            hash = mix(hash ^ LittleEndian.getLong(bytes, at));
        }
        return (int) (mix(mix(hash ^ LittleEndian.get(bytes, at, length - at))) >>> Integer.SIZE);
    }

    private static long mix(long value) {
        long product = value * GOLDEN_RATIO;
        return product ^ (product >>> Integer.SIZE);
    }
}
