package io.deltaj.log.checkpoint;

import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The note after a row group of tombstones: what the next checkpoint must know to keep or drop the
 * group unread.
 *
 * @param oldest the earliest deletion time
 * @param newest the latest deletion time
 */
record TombstoneNote(long oldest, long newest, Origins origins) {
    private static final byte VERSION = 1;
    private static final int HEADER_BYTES = 1 + 2 * Long.BYTES;

    /** Returns empty for a note of another version. */
    static Optional<TombstoneNote> parse(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return bytes.length < HEADER_BYTES || in.get() != VERSION
                ? Optional.empty()
                : Optional.of(new TombstoneNote(in.getLong(), in.getLong(), Origins.read(in)));
    }

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + origins.serializedSize());
        origins.write(out.put(VERSION).putLong(oldest).putLong(newest));
        return out.array();
    }
}
