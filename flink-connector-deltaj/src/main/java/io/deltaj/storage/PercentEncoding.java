package io.deltaj.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.Internal;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** The escaping of URI paths (RFC 2396), in which a plus sign stands for itself. */
@Internal
public final class PercentEncoding {
    private static final String LEGAL_PUNCTUATION = "/-_.!~*'()@&=+$,;";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private PercentEncoding() {}

    /** Escapes a path. Colons are escaped too, so that no relative path looks like a scheme. */
    public static String encodePath(String path) {
        StringBuilder encoded = new StringBuilder(path.length() + 16);
        for (byte b : path.getBytes(UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || LEGAL_PUNCTUATION.indexOf(b) >= 0)) {
                encoded.append((char) b);
            } else {
                HEX.toHexDigits(encoded.append('%'), b);
            }
        }
        return encoded.toString();
    }

    /** Reverses {@link #encodePath}. A percent sign that starts no escape stands for itself. */
    public static String decode(String encoded) {
        if (encoded.indexOf('%') < 0) {
            return encoded;
        }
        byte[] bytes = encoded.getBytes(UTF_8);
        ByteArrayOutputStream decoded = new ByteArrayOutputStream(bytes.length);
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == '%'
                    && i + 2 < bytes.length
                    && HexFormat.isHexDigit(bytes[i + 1])
                    && HexFormat.isHexDigit(bytes[i + 2])) {
                decoded.write(
                        HexFormat.fromHexDigit(bytes[i + 1]) * 16
                                + HexFormat.fromHexDigit(bytes[i + 2]));
                i += 2;
            } else {
                decoded.write(bytes[i]);
            }
        }
        return decoded.toString(UTF_8);
    }
}
