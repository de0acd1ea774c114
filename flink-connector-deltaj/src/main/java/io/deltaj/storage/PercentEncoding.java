package io.deltaj.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.Internal;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** The escaping of URI paths (RFC 2396), in which a plus sign stands for itself. */
@Internal
public final class PercentEncoding {
    private static final String LEGAL_PUNCTUATION = "/-_.!~*'()@&=+$,;:";
    private static final HexFormat HEX = HexFormat.of().withUpperCase().withPrefix("%");

    private PercentEncoding() {}

    /**
     * Escapes a path as {@link java.net.URI} and Spark do, which leaves non-ASCII letters
     * unescaped. Spark's VACUUM compares paths as text, and deletes a live file whose path the log
     * escapes differently.
     */
    public static String encodePath(String path) {
        StringBuilder encoded = new StringBuilder(path.length() + 16);
        boolean inFirstName = true;
        for (int i = 0; i < path.length(); i++) {
            char c = path.charAt(i);
            inFirstName &= c != '/';
            // A colon in the first segment would make a relative path look like a URI with a
            // scheme.
            if (isLegal(c) && !(inFirstName && c == ':')) {
                encoded.append(c);
            } else {
                HEX.formatHex(encoded, String.valueOf(c).getBytes(UTF_8));
            }
        }
        return encoded.toString();
    }

    private static boolean isLegal(char c) {
        return c < 0x80
                ? Character.isLetterOrDigit(c) || LEGAL_PUNCTUATION.indexOf(c) >= 0
                : !Character.isSpaceChar(c) && !Character.isISOControl(c);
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
