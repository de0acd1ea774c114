package io.deltaj.parquet.read.file;

import io.deltaj.common.Internal;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/** The bytes of one column's chunks, in order: fetched beforehand, or through a moving window. */
@Internal
public final class ChunkInput {
    private static final int HEADER_GUESS = 1 << 10;
    private static final int MAX_HEADER_LENGTH = 16 << 20;

    private final InputFile file;
    private byte[] window = {};
    private int readAhead;
    private Iterator<Span> spans = Collections.emptyIterator();

    private byte[] buffer = window;
    private int position;
    private int limit;

    /** The part of the current span that is not in the buffer yet. */
    private long unreadStart;

    private long unreadLength;

    /** Whole pages of a chunk that follow one another. */
    static final class Span {
        final long start;
        final long end;
        private byte @Nullable [] fetched;
        private int offset;

        Span(long start, long end) {
            this.start = start;
            this.end = end;
        }

        /** Notes that the span lies in bytes that were read from this position of the file. */
        void holdIn(byte[] bytes, long position) {
            fetched = bytes;
            offset = (int) (start - position);
        }
    }

    public ChunkInput(InputFile file) {
        this.file = file;
    }

    void start(List<Span> chunk, int bytesPerRead) {
        spans = chunk.iterator();
        readAhead = bytesPerRead;
        buffer = window;
        position = 0;
        limit = 0;
        unreadStart = 0;
        unreadLength = 0;
    }

    private void nextSpan() {
        UnreadableFile.check(spans.hasNext(), "a column ends before its values do");
        Span span = spans.next();
        byte[] fetched = span.fetched;
        int held = fetched == null ? 0 : (int) (span.end - span.start);
        buffer = fetched == null ? window : fetched;
        position = span.offset;
        limit = position + held;
        unreadStart = span.start + held;
        unreadLength = span.end - unreadStart;
    }

    /** Moves forward to the page at this position of the file. */
    public void skipTo(long filePosition) {
        while (filePosition >= unreadStart + unreadLength) {
            nextSpan();
        }
        skip(filePosition - (unreadStart - (limit - position)));
    }

    /** Consumes bytes without fetching them. */
    public void skip(long length) {
        checkHas(length);
        int held = (int) Math.min(length, limit - position);
        position += held;
        unreadStart += length - held;
        unreadLength -= length - held;
    }

    /**
     * Reads a page header. Its length is not stored, so a failed parse is retried with more bytes.
     */
    public PageHeader readHeader() throws IOException {
        if (remaining() == 0) {
            nextSpan();
        }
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
        checkHas(length);
        fill(length);
        position += length;
        return position - length;
    }

    public byte[] buffer() {
        return buffer;
    }

    private void checkHas(long length) {
        UnreadableFile.check(length >= 0 && length <= remaining(), "a page overruns its column");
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
