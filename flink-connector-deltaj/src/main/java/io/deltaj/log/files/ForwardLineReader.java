package io.deltaj.log.files;

import io.deltaj.log.json.Json;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** Reads lines from first to last. */
final class ForwardLineReader extends LineReader {
    private static final int MIN_BUFFER = 1024;
    private static final int USUAL_BUFFER = 64 * 1024;
    private static final int MAX_GROWTH = 8 << 20;

    private final InputStream in;
    private int unread;
    private int filled;
    private long lineNumber;

    ForwardLineReader(InputStream in, long expectedSize) {
        this.in = in;
        this.buffer = new byte[(int) Math.min(expectedSize + MIN_BUFFER, USUAL_BUFFER)];
    }

    @Override
    boolean advance() throws IOException {
        lineNumber++;
        int length = 0;
        do {
            while (unread + length < filled && buffer[unread + length] != '\n') {
                length++;
            }
            Json.checkLineLength(length);
            terminated = unread + length < filled;
        } while (!terminated && fill());
        lineStart = unread;
        lineEnd = unread + length;
        unread = terminated ? lineEnd + 1 : lineEnd;
        return terminated || length > 0;
    }

    private boolean fill() throws IOException {
        if (unread > 0) {
            System.arraycopy(buffer, unread, buffer, 0, filled - unread);
            filled -= unread;
            unread = 0;
        } else if (filled == buffer.length) {
            buffer = Arrays.copyOf(buffer, filled + Math.min(filled, MAX_GROWTH));
        }
        int read = in.read(buffer, filled, buffer.length - filled);
        filled += Math.max(read, 0);
        return read >= 0;
    }

    @Override
    String position() {
        return "line " + lineNumber;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
