package io.deltaj.log.dv;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** ZeroMQ's base-85 encoding, with five characters for every four bytes. */
final class Z85 {
    private static final String DIGITS =
            "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    private static final int BASE = 85;
    private static final int GROUP = 5;

    private Z85() {}

    /** Pads the bytes with zeros to a multiple of four. */
    static String encode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(Arrays.copyOf(bytes, (bytes.length + 3) / 4 * 4));
        char[] text = new char[in.remaining() / Integer.BYTES * GROUP];
        for (int start = 0; start < text.length; start += GROUP) {
            long value = Integer.toUnsignedLong(in.getInt());
            for (int i = GROUP - 1; i >= 0; i--) {
                text[start + i] = DIGITS.charAt((int) (value % BASE));
                value /= BASE;
            }
        }
        return new String(text);
    }

    /** Returns the first {@code length} decoded bytes. */
    static byte[] decode(String text, int length) {
        int available = text.length() / GROUP * Integer.BYTES;
        if (text.length() % GROUP != 0 || length < 0 || length > available) {
            throw new IllegalArgumentException("its Z85 text has the wrong length");
        }
        ByteBuffer out = ByteBuffer.allocate(available);
        for (int start = 0; start < text.length(); start += GROUP) {
            long value = 0;
            for (int i = 0; i < GROUP; i++) {
                int digit = DIGITS.indexOf(text.charAt(start + i));
                value = value * BASE + digit;
                if (digit < 0 || value >>> Integer.SIZE != 0) {
                    throw new IllegalArgumentException("its text is not Z85");
                }
            }
            out.putInt((int) value);
        }
        return Arrays.copyOf(out.array(), length);
    }
}
