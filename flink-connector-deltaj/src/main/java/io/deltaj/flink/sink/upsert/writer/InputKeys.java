package io.deltaj.flink.sink.upsert.writer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.BadRowException;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RoutingHash;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.action.Metadata;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import java.util.Arrays;

/** Checks and hashes the key of each input row, and sums up the keys since the last flush. */
final class InputKeys {
    private final Location root;
    private final RowType rowType;
    private final PrimaryKey key;
    private final KeyEncoder encoder;
    private final KeyHasher hasher = KeyHasher.random();

    /** The positions of the key's columns that are also partition columns. */
    private int[] partitionFields = {};

    private KeyRanges ranges;
    private long lowestHash = Long.MAX_VALUE;
    private long highestHash;

    InputKeys(WriterContext context, PrimaryKey key) {
        this.root = context.log().root();
        this.rowType = context.rowType();
        this.key = key;
        this.encoder = key.encoder(rowType);
        this.ranges = new KeyRanges(key, context.metadata());
        clear(context.metadata());
    }

    /** Forgets the keys, and expects the next ones under this definition. */
    void clear(Metadata table) {
        partitionFields =
                key.columns().stream()
                        .filter(table.columns()::isPartition)
                        .mapToInt(rowType::getFieldIndex)
                        .toArray();
        ranges = new KeyRanges(key, table);
        lowestHash = Long.MAX_VALUE;
        highestHash = 0;
    }

    /** Makes a row's key the current one, which {@link #encoded} and {@link #hashed} then have. */
    void take(RowData row, boolean isPut) {
        if (!encoder.encode(row)) {
            throw nullKey(row);
        }
        if (isPut) {
            checkPartitionFields(row);
        }
        hasher.hash(encoder.bytes(), encoder.length());
        ranges.add(encoder.bytes(), encoder.length());
        long routed =
                Integer.toUnsignedLong(RoutingHash.ofEncoded(encoder.bytes(), encoder.length()));
        lowestHash = Math.min(lowestHash, routed);
        highestHash = Math.max(highestHash, routed);
    }

    /** Hashes a row's key without counting it. Returns false if the key has a null. */
    boolean peek(RowData row) {
        boolean whole = encoder.encode(row);
        hasher.hash(encoder.bytes(), encoder.length());
        return whole;
    }

    KeyEncoder encoded() {
        return encoder;
    }

    KeyHasher hashed() {
        return hasher;
    }

    HashRange range() {
        return new HashRange(lowestHash, highestHash);
    }

    KeyRanges ranges() {
        return ranges;
    }

    /** The log stores a partition value as text, and a key must come back from it unchanged. */
    private void checkPartitionFields(RowData row) {
        for (int field : partitionFields) {
            LogicalType type = rowType.getTypeAt(field);
            if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
                checkPartitionValue(field, row.getString(field).toBytes());
            } else if (type.is(LogicalTypeFamily.BINARY_STRING)) {
                checkPartitionValue(field, row.getBinary(field));
            }
        }
    }

    private void checkPartitionValue(int field, byte[] value) {
        boolean empty = value.length == 0;
        if (empty || !isUtf8(value)) {
            String column = rowType.getFieldNames().get(field);
            throw TableError.of(
                            root,
                            "got %s in `%s`, which is part of the primary key and a partition column. Delta would read it as %s",
                            empty ? "an empty value" : "a value that is not UTF-8",
                            column,
                            empty ? "null" : "another value")
                    .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                    .remedy(
                            "Filter out such rows, or give them %s",
                            empty ? "a value" : "valid text");
        }
    }

    private static boolean isUtf8(byte[] bytes) {
        return Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8));
    }

    private DeltaException nullKey(RowData row) {
        String column =
                key.columns().stream()
                        .filter(name -> row.isNullAt(rowType.getFieldIndex(name)))
                        .findFirst()
                        .orElseThrow();
        return TableError.of(root, "got a row with null in the primary key column `%s`", column)
                .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                .remedy("Filter out such rows, or give them a key");
    }
}
