package io.deltaj.flink.data.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.DeltaException;

import org.apache.flink.annotation.Internal;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantTypeException;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/**
 * Converts variant values between Parquet's encoding and Flink's. They differ in the order of an
 * object's fields: by UTF-8 bytes in Parquet, by UTF-16 units in Flink. Both find fields by binary
 * search, so the wrong order hides fields. The orders differ only where a name has a character
 * beyond U+FFFF.
 */
@Internal
public final class Variants {
    private static final int OBJECT = 2;
    private static final int ARRAY = 3;
    private static final Comparator<byte[]> FLINK_ORDER =
            Comparator.comparing(name -> new String(name, UTF_8));

    private Variants() {}

    /** Wraps a stored value, and may modify the arrays. */
    public static Variant toFlink(byte[] value, byte[] metadata) {
        try {
            if (ordersMayDiffer(metadata)) {
                sortFields(value, metadata, FLINK_ORDER);
            }
            return new BinaryVariant(value, metadata);
        } catch (IndexOutOfBoundsException | IllegalArgumentException | VariantTypeException e) {
            throw new DeltaException(
                    "A stored variant value is damaged, of a newer encoding, or over Flink's limit of 16 MB. Leave its column out of the query, or restore the file from a backup.",
                    e);
        }
    }

    /** Returns the bytes to store as {@code metadata}. */
    public static byte[] metadata(Variant variant) {
        return ((BinaryVariant) variant).getMetadata();
    }

    /** Returns the bytes to store as {@code value}. */
    public static byte[] value(Variant variant) {
        byte[] value = ((BinaryVariant) variant).getValue();
        byte[] metadata = metadata(variant);
        if (ordersMayDiffer(metadata)) {
            value = value.clone();
            sortFields(value, metadata, Arrays::compareUnsigned);
        }
        return value;
    }

    private static boolean ordersMayDiffer(byte[] metadata) {
        if (metadata.length < 2) {
            return false;
        }
        for (int i = namesStart(metadata); i < metadata.length; i++) {
            if ((metadata[i] & 0xF0) == 0xF0) {
                return true;
            }
        }
        return false;
    }

    /** Sorts the id and offset lists of every object in place; the fields' data does not move. */
    private static void sortFields(byte[] value, byte[] metadata, Comparator<byte[]> order) {
        Deque<Integer> open = new ArrayDeque<>(List.of(0));
        // Every value takes a byte, so more visits than bytes mean offsets that overlap.
        for (int visits = 0; !open.isEmpty(); visits++) {
            if (visits + open.size() > value.length) {
                throw new IllegalArgumentException("A variant value is damaged.");
            }
            int start = open.pop();
            int kind = value[start] & 3;
            if (kind != OBJECT && kind != ARRAY) {
                continue;
            }
            int info = (value[start] & 0xFF) >> 2;
            int countSize = (info & (kind == OBJECT ? 16 : 4)) == 0 ? 1 : 4;
            int idSize = kind == OBJECT ? ((info >> 2) & 3) + 1 : 0;
            int offsetSize = (info & 3) + 1;
            int count = read(value, start + 1, countSize);
            int ids = start + 1 + countSize;
            int offsets = ids + count * idSize;
            List<ObjectField> fields = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                int offset = read(value, offsets + i * offsetSize, offsetSize);
                open.push(offsets + (count + 1) * offsetSize + offset);
                if (kind == OBJECT) {
                    int id = read(value, ids + i * idSize, idSize);
                    fields.add(new ObjectField(name(metadata, id), id, offset));
                }
            }
            fields.sort(Comparator.comparing(ObjectField::name, order));
            for (int i = 0; i < fields.size(); i++) {
                write(value, ids + i * idSize, idSize, fields.get(i).id());
                write(value, offsets + i * offsetSize, offsetSize, fields.get(i).offset());
            }
        }
    }

    private record ObjectField(byte[] name, int id, int offset) {}

    private static int offsetSize(byte[] metadata) {
        return ((metadata[0] >> 6) & 3) + 1;
    }

    private static int namesStart(byte[] metadata) {
        int size = offsetSize(metadata);
        return 1 + (read(metadata, 1, size) + 2) * size;
    }

    private static byte[] name(byte[] metadata, int id) {
        int size = offsetSize(metadata);
        int from = namesStart(metadata) + read(metadata, 1 + (id + 1) * size, size);
        int to = namesStart(metadata) + read(metadata, 1 + (id + 2) * size, size);
        return Arrays.copyOfRange(metadata, from, Math.min(to, metadata.length));
    }

    private static int read(byte[] bytes, int position, int size) {
        int number = 0;
        for (int i = 0; i < size; i++) {
            number |= (bytes[position + i] & 0xFF) << (8 * i);
        }
        return number;
    }

    private static void write(byte[] bytes, int position, int size, int number) {
        for (int i = 0; i < size; i++) {
            bytes[position + i] = (byte) (number >>> (8 * i));
        }
    }
}
