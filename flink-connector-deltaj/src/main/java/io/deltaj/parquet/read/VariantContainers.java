package io.deltaj.parquet.read;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;

import java.util.List;

/**
 * Encodes variant objects and arrays. The values are written first, and the header is then inserted
 * before them.
 */
final class VariantContainers {
    private static final int OBJECT = 2;
    private static final int ARRAY = 3;
    private static final int MAX_SMALL_COUNT = 255;

    /** A member of an object, by its key's id and its value's distance from the first value. */
    record Member(int id, int offset) {}

    private VariantContainers() {}

    /** Copies the values of an encoded object to {@code out} as the first of a new object's. */
    static void copyMembers(byte[] object, List<Member> members, ByteSink out) {
        int header = object[0];
        UnreadableFile.check((header & 3) == OBJECT, "a partly shredded variant is no object");
        int offsetWidth = ((header >> 2) & 3) + 1;
        int idWidth = ((header >> 4) & 3) + 1;
        int countWidth = (header & 0x40) == 0 ? 1 : Integer.BYTES;
        long count = LittleEndian.get(object, 1, countWidth);
        int ids = 1 + countWidth;
        long values = ids + count * idWidth + (count + 1) * offsetWidth;
        UnreadableFile.check(values <= object.length, "a variant object ends early");
        int offsets = ids + (int) count * idWidth;
        for (int i = 0; i < count; i++) {
            members.add(
                    new Member(
                            (int) LittleEndian.get(object, ids + i * idWidth, idWidth),
                            (int)
                                    LittleEndian.get(
                                            object, offsets + i * offsetWidth, offsetWidth)));
        }
        out.write(object, (int) values, object.length - (int) values);
    }

    /** Makes an object of the values from {@code start} on. */
    static void endObject(List<Member> members, VariantKeys keys, int start, ByteSink out) {
        members.sort((a, b) -> keys.compare(a.id, b.id));
        for (int i = 1; i < members.size(); i++) {
            UnreadableFile.check(
                    keys.compare(members.get(i - 1).id, members.get(i).id) != 0,
                    "a variant object has a key twice");
        }
        int offsetWidth = widthOf(out.size() - start);
        int idWidth = widthOf(members.stream().mapToInt(Member::id).max().orElse(0));
        boolean large = members.size() > MAX_SMALL_COUNT;
        ByteSink header = new ByteSink();
        header.write((large ? 0x40 : 0) | (idWidth - 1) << 4 | (offsetWidth - 1) << 2 | OBJECT);
        header.writeLittleEndian(members.size(), large ? Integer.BYTES : 1);
        members.forEach(member -> header.writeLittleEndian(member.id, idWidth));
        members.forEach(member -> header.writeLittleEndian(member.offset, offsetWidth));
        insert(header, offsetWidth, start, out);
    }

    /** Makes an array of the values from {@code start} on. */
    static void endArray(int[] offsets, int start, ByteSink out) {
        int offsetWidth = widthOf(out.size() - start);
        boolean large = offsets.length > MAX_SMALL_COUNT;
        ByteSink header = new ByteSink();
        header.write((large ? 0x10 : 0) | (offsetWidth - 1) << 2 | ARRAY);
        header.writeLittleEndian(offsets.length, large ? Integer.BYTES : 1);
        for (int offset : offsets) {
            header.writeLittleEndian(offset, offsetWidth);
        }
        insert(header, offsetWidth, start, out);
    }

    private static void insert(ByteSink header, int offsetWidth, int start, ByteSink out) {
        int length = out.size() - start;
        header.writeLittleEndian(length, offsetWidth);
        byte[] bytes = out.reserve(header.size());
        System.arraycopy(bytes, start, bytes, start + header.size(), length);
        System.arraycopy(header.bytes(), 0, bytes, start, header.size());
        out.setSize(out.size() + header.size());
    }

    private static int widthOf(int value) {
        return Math.max(1, (Integer.SIZE - Integer.numberOfLeadingZeros(value) + 7) / 8);
    }
}
