package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.PageHeader;

import java.io.IOException;

/** The bytes of one column's chunks, in order: fetched beforehand, or through a moving window. */
@Internal
public final class ChunkInput {
    private static final int HEADER_GUESS = 1 << 10;
    private static final int MAX_HEADER_LENGTH = 16 << 20;

    private final InputFile file;
    private byte[] window = {};
    private int readAhead;

    private byte[] buffer = window;
    private int position;
    private int limit;

    /** The part of the chunk that is not in the buffer yet. */
    private long unreadStart;

    private long unreadLength;

    public ChunkInput(InputFile file) {
        this.file = file;
    }

    void startFetched(byte[] bytes, int offset, int length) {
        buffer = bytes;
        position = offset;
        limit = offset + length;
        unreadLength = 0;
    }

    void startStreaming(long start, long length, int bytesPerRead) {
        startFetched(window, 0, 0);
        unreadStart = start;
        unreadLength = length;
        readAhead = bytesPerRead;
    }

    /**
     * Reads a page header. Its length is not stored, so a failed parse is retried with more bytes.
     */
    public PageHeader readHeader() throws IOException {
        for (int guess = HEADER_GUESS; ; guess *= 4) {
            int length = (int) Math.min(guess, remaining());
            fill(length);
            try {
                PageHeader header = new PageHeader();
                position += Thrift.parse(header, buffer, position, length);
                return header;
            } catch (UnreadableFile e) {
                if (length < guess || guess >= MAX_HEADER_LENGTH) {
                    throw e;
                }
            }
        }
    }

    /** Consumes bytes, and returns where they start in {@link #buffer()} until the next read. */
    public int take(int length) throws IOException {
        UnreadableFile.check(length >= 0 && length <= remaining(), "a page overruns its column");
        fill(length);
        position += length;
        return position - length;
    }

    public byte[] buffer() {
        return buffer;
    }

    private long remaining() {
        return limit - position + unreadLength;
    }

    private void fill(int needed) throws IOException {
        int held = limit - position;
        if (held >= needed) {
            return;
        }
        int size = (int) Math.min(remaining(), Math.max(needed, readAhead));
        if (window.length < size) {
            window = new byte[size];
        }
        System.arraycopy(buffer, position, window, 0, held);
        file.readFully(unreadStart, window, held, size - held);
        unreadStart += size - held;
        unreadLength -= size - held;
        buffer = window;
        position = 0;
        limit = size;
    }
}
