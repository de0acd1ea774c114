package io.deltaj.log.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.Internal;
import io.deltaj.log.action.FileKey;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * A small summary of many file keys, which can prove that two sets of keys have none in common. It
 * holds a hash of each key's origin: the file that has its deletion vector, or without a vector the
 * data file. One commit's vectors share a file, and a new commit brings new files, so there are far
 * fewer origins than keys, and they rarely come back.
 */
@Internal
public final class Origins {
    /** Distinct and ascending. */
    private final int[] hashes;

    /** Collects keys. It builds only once. */
    public static final class Builder {
        private final IntStream.Builder hashes = IntStream.builder();

        public void add(FileKey key) {
            String vector = key.deletionVectorId();
            String origin = vector == null ? key.path() : withoutOffset(vector);
            CRC32C hash = new CRC32C();
            hash.update(origin.getBytes(UTF_8));
            hashes.add((int) hash.getValue());
        }

        private static String withoutOffset(String vector) {
            int mark = vector.lastIndexOf('@');
            return mark < 0 ? vector : vector.substring(0, mark);
        }

        public Origins build() {
            return new Origins(hashes.build().sorted().distinct().toArray());
        }
    }

    private Origins(int[] hashes) {
        this.hashes = hashes;
    }

    /** Reads all remaining bytes. */
    static Origins read(ByteBuffer in) {
        int[] hashes = new int[in.remaining() / Integer.BYTES];
        in.asIntBuffer().get(hashes);
        return new Origins(hashes);
    }

    int serializedSize() {
        return hashes.length * Integer.BYTES;
    }

    void write(ByteBuffer out) {
        out.asIntBuffer().put(hashes);
    }

    boolean mayShareAKeyWith(Origins other) {
        return hashes.length > other.hashes.length
                ? other.mayShareAKeyWith(this)
                : Arrays.stream(hashes)
                        .anyMatch(hash -> Arrays.binarySearch(other.hashes, hash) >= 0);
    }
}
