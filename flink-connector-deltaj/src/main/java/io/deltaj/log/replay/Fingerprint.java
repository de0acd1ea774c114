package io.deltaj.log.replay;

import io.deltaj.common.Internal;
import io.deltaj.log.action.FileKey;

/** A 128-bit hash that identifies a file in much less memory than its path. */
@Internal
public record Fingerprint(long high, long low) {

    public static Fingerprint of(FileKey key) {
        return of(
                key.deletionVectorId() == null
                        ? key.path()
                        : key.path() + '\0' + key.deletionVectorId());
    }

    public static Fingerprint of(String text) {
        int length = text.length();
        long high = mix(0x243F6A8885A308D3L + length);
        long low = mix(0x13198A2E03707344L - length);
        for (int i = 0; i < length; i += 4) {
            long word = 0;
            for (int j = Math.min(i + 4, length) - 1; j >= i; j--) {
                word = word << 16 | text.charAt(j);
            }
            high = mix(high ^ word);
            low = mix(low + Long.rotateLeft(word, 29));
        }
        return new Fingerprint(high, low);
    }

    /** The finalizer of SplitMix64: one-to-one, and each bit affects all others. */
    private static long mix(long value) {
        long z = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
        z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
        return z ^ (z >>> 31);
    }
}
