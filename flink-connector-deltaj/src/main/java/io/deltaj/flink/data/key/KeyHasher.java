package io.deltaj.flink.data.key;

import io.deltaj.parquet.LittleEndian;

import org.apache.flink.annotation.Internal;

import java.security.SecureRandom;

/**
 * Gives each key 128 bits that stand for it, so that keys with equal hashes count as one key. A
 * short key's bytes fit, and are only scrambled. A longer key gets its SipHash-1-3: keys often come
 * from untrusted input, so nobody must be able to craft a collision, and that takes a hash with a
 * secret.
 */
@Internal
public final class KeyHasher {
    private static final int MAX_SHORT_KEY = 2 * Long.BYTES - 1;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final long secret0;
    private final long secret1;
    private long v0;
    private long v1;
    private long v2;
    private long v3;
    private long high;
    private long low;

    public KeyHasher(long secret0, long secret1) {
        this.secret0 = secret0;
        this.secret1 = secret1;
    }

    public static KeyHasher random() {
        SecureRandom random = new SecureRandom();
        return new KeyHasher(random.nextLong(), random.nextLong());
    }

    /** Hashes the bytes into {@link #high} and {@link #low}. */
    public void hash(byte[] bytes, int length) {
        if (length > MAX_SHORT_KEY) {
            sipHash(bytes, length);
            return;
        }
        boolean fillsWord = length >= Long.BYTES;
        long first =
                fillsWord ? LittleEndian.getLong(bytes, 0) : LittleEndian.get(bytes, 0, length);
        long rest = fillsWord ? LittleEndian.get(bytes, Long.BYTES, length - Long.BYTES) : 0;
        // Both steps can be undone, so different keys get different results.
        low = (rest | ((long) length << 56)) ^ scramble(first ^ secret0);
        high = first ^ scramble(low ^ secret1);
    }

    private static long scramble(long value) {
        return (value * GOLDEN_RATIO) ^ Math.multiplyHigh(value, GOLDEN_RATIO);
    }

    /** Like {@link #hash}, but even a short key cannot be read back from the result. */
    public void sipHash(byte[] bytes, int length) {
        v0 = secret0 ^ 0x736f6d6570736575L;
        v1 = secret1 ^ 0x646f72616e646f6dL ^ 0xee;
        v2 = secret0 ^ 0x6c7967656e657261L;
        v3 = secret1 ^ 0x7465646279746573L;
        int whole = length & -Long.BYTES;
        for (int i = 0; i < whole; i += Long.BYTES) {
            absorb(LittleEndian.getLong(bytes, i));
        }
        absorb(((long) length << 56) | LittleEndian.get(bytes, whole, length - whole));
        v2 ^= 0xee;
        high = squeeze();
        v1 ^= 0xdd;
        low = squeeze();
    }

    public long high() {
        return high;
    }

    public long low() {
        return low;
    }

    private void absorb(long word) {
        v3 ^= word;
        round();
        v0 ^= word;
    }

    private long squeeze() {
        round();
        round();
        round();
        return v0 ^ v1 ^ v2 ^ v3;
    }

    private void round() {
        long a = v0 + v1;
        long b = Long.rotateLeft(v1, 13) ^ a;
        long c = v2 + v3;
        long d = Long.rotateLeft(v3, 16) ^ c;
        v0 = Long.rotateLeft(a, 32) + d;
        v3 = Long.rotateLeft(d, 21) ^ v0;
        c += b;
        v1 = Long.rotateLeft(b, 17) ^ c;
        v2 = Long.rotateLeft(c, 32);
    }
}
