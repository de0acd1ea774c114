package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;

import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Starts with a dictionary, and falls back to plain values for the rest of the chunk if the first
 * page gains nothing from it or it grows too large.
 */
abstract class FallbackEncoder implements ValueEncoder {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int MAX_DICTIONARY_BYTES = 2 << 20;

    /** A page of fewer values cannot show whether they repeat, however long they are. */
    private static final int MIN_IDS_PER_PAGE = 256;

    /** Every reader knows this older name of RLE_DICTIONARY in version 1 pages. */
    static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

    final Dictionary dictionary;
    final IntSink ids = new IntSink();
    final ByteSink plain = new ByteSink();

    /** While true the open page is in {@link #ids}, afterwards in {@link #plain}. */
    boolean usingDictionary = true;

    /** What the open page takes, or would take, in plain encoding. */
    long plainBytes;

    private boolean dictionaryUsed;

    FallbackEncoder(int lengthPrefix) {
        this.dictionary = new Dictionary(lengthPrefix);
    }

    @Override
    public final boolean isPageFull() {
        if (usingDictionary && ids.size < MIN_IDS_PER_PAGE) {
            return dictionary.entries.size() > MAX_DICTIONARY_BYTES;
        }
        return plainBytes >= PAGE_BYTES;
    }

    @Override
    public final Encoding drainTo(ByteSink page) {
        Encoding encoding = Encoding.PLAIN;
        if (!usingDictionary) {
            page.write(plain.bytes(), 0, plain.size());
        } else if (ids.size > 0) {
            encoding = drainIds(page);
        }
        plain.setSize(0);
        ids.size = 0;
        plainBytes = 0;
        return encoding;
    }

    private Encoding drainIds(ByteSink page) {
        int start = page.size();
        page.write(idWidth());
        HybridEncoder.encode(ids.values, ids.size, idWidth(), page);
        dictionaryUsed |= (long) page.size() - start + dictionary.entries.size() < plainBytes;
        if (!dictionaryUsed) {
            page.setSize(start);
            writeEntries(page);
            dictionary.entries.release();
        }
        if (!dictionaryUsed || dictionary.entries.size() > MAX_DICTIONARY_BYTES) {
            usingDictionary = false;
            dictionary.freeze();
            ids.release();
        }
        return dictionaryUsed ? DICTIONARY : Encoding.PLAIN;
    }

    private void writeEntries(ByteSink page) {
        byte[] entries = dictionary.entries.bytes();
        if (ids.size == dictionary.size()) {
            page.write(entries, 0, dictionary.entries.size());
            return;
        }
        page.reserve(plainBytes);
        for (int i = 0; i < ids.size; i++) {
            int from = dictionary.offset(ids.values[i]);
            page.write(entries, from, dictionary.offset(ids.values[i] + 1) - from);
        }
    }

    private int idWidth() {
        return HybridEncoder.bitWidth(Math.max(1, dictionary.size() - 1));
    }

    @Override
    public final @Nullable Dictionary usedDictionary() {
        return dictionaryUsed ? dictionary : null;
    }

    @Override
    public final long encodedSize() {
        return (long) ids.size * idWidth() / Byte.SIZE + dictionary.entries.size() + plain.size();
    }

    @Override
    public final long memorySize() {
        return dictionary.memorySize() + ids.memorySize() + plain.capacity();
    }

    @Override
    public final long savedByCompression(Workspace workspace) throws IOException {
        return workspace.savedByCompression(dictionary.entries)
                + workspace.savedByCompression(plain);
    }

    @Override
    public final void release() {
        ids.release();
        plain.release();
    }
}
