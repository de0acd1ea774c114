package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.vector.ColumnVector;

import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Starts with a dictionary, and falls back to plain values for the rest of the chunk if the first
 * page gains nothing from it or it grows too large.
 *
 * <p>Filling a dictionary with values that never repeat is most of the cost of a small file. So if
 * a chunk's first values are nearly all distinct, the rest of the first page is kept plain, and
 * gets its dictionary afterwards only if an estimate says that it may gain.
 */
abstract class FallbackEncoder implements ValueEncoder {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int MAX_DICTIONARY_BYTES = 2 << 20;

    /** A page of fewer values cannot show whether they repeat, however long they are. */
    private static final int MIN_IDS_PER_PAGE = 256;

    private static final int SAMPLE_VALUES = 1024;
    private static final double NEARLY_ALL = 0.9;

    /** Every reader knows this older name of RLE_DICTIONARY in version 1 pages. */
    static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

    Dictionary dictionary;
    final IntSink ids = new IntSink();
    final ByteSink plain = new ByteSink();

    /** While true the open page is in {@link #ids}, afterwards in {@link #plain}. */
    boolean usingDictionary = true;

    /** What the open page takes, or would take, in plain encoding. */
    long plainBytes;

    private final int lengthPrefix;
    private boolean dictionaryUsed;
    private boolean sampled;
    private boolean deferred;

    FallbackEncoder(int lengthPrefix) {
        this.lengthPrefix = lengthPrefix;
        this.dictionary = new Dictionary(lengthPrefix);
    }

    /** Adds values to {@link #ids} or {@link #plain}, and counts them in {@link #plainBytes}. */
    abstract void appendValues(ColumnVector vector, Slots present);

    /** Returns where a plain-encoded value ends. */
    abstract int end(byte[] bytes, int at);

    /** Returns the dictionary's id for a plain-encoded value. */
    abstract int idOfPlain(byte[] bytes, int at);

    @Override
    public final void append(ColumnVector vector, Slots present) {
        appendValues(vector, present);
        if (!sampled && !dictionaryUsed && ids.size >= SAMPLE_VALUES) {
            sampled = true;
            if (dictionary.size() > NEARLY_ALL * ids.size) {
                writeEntries(plain);
                ids.size = 0;
                dictionary = new Dictionary(lengthPrefix);
                usingDictionary = false;
                deferred = true;
            }
        }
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
        if (deferred) {
            deferred = false;
            buildDictionaryIfItMayGain();
        }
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

    private void buildDictionaryIfItMayGain() {
        byte[] values = plain.bytes();
        DistinctEstimate distinct = new DistinctEstimate();
        int count = 0;
        for (int at = 0, end; at < plain.size(); at = end, count++) {
            end = end(values, at);
            distinct.add(Dictionary.hash(values, at, end - at), end - at);
        }
        long idBytes =
                (long) count
                        * HybridEncoder.bitWidth(Math.max(1, distinct.values() - 1))
                        / Byte.SIZE;
        if (distinct.bytes() + idBytes < plain.size()) {
            for (int at = 0; at < plain.size(); at = end(values, at)) {
                int slot = ids.extend(1);
                ids.values[slot] = idOfPlain(values, at);
            }
            usingDictionary = true;
            plain.release();
        } else {
            ids.release();
        }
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
