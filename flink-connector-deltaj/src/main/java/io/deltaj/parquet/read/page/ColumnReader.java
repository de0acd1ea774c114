package io.deltaj.parquet.read.page;

import io.deltaj.common.Internal;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.ChunkInput;
import io.deltaj.parquet.read.file.RowGroupFetcher;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.StoredField.Nesting;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.read.file.WantedPages;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.storage.InputFile;

import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/** Reads whole records of one primitive column: their levels, and the values that are present. */
@Internal
public final class ColumnReader {
    private static final int LOOKAHEAD = 1024;

    /** The bytes of a value's levels and of its entry in a vector. */
    private static final int SLOT_BYTES = 16;

    private final StoredField.Leaf leaf;
    private final ChunkInput input;
    private final PageReader pages;
    private @Nullable WantedPages wanted;
    private long groupRows;

    /** The next record, counted from the start of the row group. */
    private long row;

    private int leftInPage;

    /** The unread records that begin in the current page, for a column in a list or map. */
    private int recordsInPage;

    /**
     * Repetition levels that were decoded early, since a record's end shows only where the next one
     * begins.
     */
    private int[] ahead = {};

    private int aheadAt;
    private int aheadEnd;

    private int[] definitions = {};
    private int[] repetitions = {};
    private int slots;
    private int present;

    /** Set {@code keepPages} if the vectors must stay valid after later reads. */
    public ColumnReader(InputFile file, StoredField.Leaf leaf, boolean keepPages) {
        this.leaf = leaf;
        this.input = new ChunkInput(file);
        this.pages =
                new PageReader(PhysicalType.of(leaf.element()), leaf.nesting(), input, keepPages);
    }

    public StoredField.Leaf leaf() {
        return leaf;
    }

    /** Starts a row group. If pages are given, no other page can be read. */
    public void startGroup(
            CheckedFooter.Group group, @Nullable WantedPages only, RowGroupFetcher fetcher) {
        ColumnMetaData chunk = group.chunk(leaf.column());
        fetcher.request(chunk, only, input);
        pages.startChunk(chunk, only == null ? null : only.locations());
        wanted = only;
        groupRows = group.rowCount();
        row = 0;
        leavePage();
    }

    private void leavePage() {
        leftInPage = 0;
        recordsInPage = 0;
        aheadAt = aheadEnd;
    }

    /** Returns the row of the group before which a read from the next record must end. */
    public long readableEnd() {
        return wanted == null ? groupRows : wanted.endOfStretch(row);
    }

    /**
     * Moves forward to a row of the group. That may overwrite the values of the last read, unless
     * pages are kept.
     */
    public void skipTo(long target) throws IOException {
        if (target == row) {
            return;
        } else if (wanted != null) {
            int page = wanted.locations().pageOf(target);
            if (page != pages.page()) {
                leavePage();
                pages.jumpTo(page);
                row = wanted.locations().firstRow(page);
                nextPage(null);
            }
        } else if (!isRepeated() && target - row >= leftInPage) {
            row += leftInPage;
            row += pages.next(target - row);
            leftInPage = pages.slots();
        }
        if (!isRepeated()) {
            drop((int) (target - row));
        } else if (target > row) {
            readRepeated(null, target - row, true);
        }
        row = target;
    }

    private void drop(int count) {
        int found = pages.definition.skip(count, leaf.nesting().definition());
        if (found > 0) {
            pages.values().skip(found);
        }
        leftInPage -= count;
    }

    public void endGroup() {
        UnreadableFile.check(
                leftInPage == 0 && !pages.hasNext(), "a column has more rows than its row group");
    }

    /** Whether some records can be larger than others. Only then can they be measured. */
    public boolean variesInSize() {
        return isRepeated() || leaf.element().type == Type.BYTE_ARRAY;
    }

    private boolean isRepeated() {
        return leaf.nesting().repetition() > 0;
    }

    /**
     * Returns how many unread records begin in the current page, after moving to the next page if
     * this one is used up. That may overwrite the values of the last read, unless pages are kept.
     */
    public int measurableRecords() throws IOException {
        if (leftInPage == 0) {
            nextPage(null);
        }
        return isRepeated() ? Math.max(1, recordsInPage) : leftInPage;
    }

    /** Returns a bound on the decoded bytes of the next records, without looking at them. */
    public long sizeBound(int records) {
        return (isRepeated() ? leftInPage : records) * ((long) SLOT_BYTES + pages.bytesPerValue());
    }

    /**
     * Adds the decoded bytes of each of the next records to {@code sizes}, without consuming them.
     * Returns how many records come before the one that takes this column past {@code limit}.
     */
    public int measure(long[] sizes, int records, long limit) {
        HybridDecoder repetition = pages.repetition.copy();
        HybridDecoder definition = pages.definition.copy();
        int defined = leaf.nesting().definition();
        int block = Math.min(leftInPage, isRepeated() ? LOOKAHEAD : records);
        int[] repeats = new int[block];
        int[] levels = new int[block];
        int[] lengths = new int[block];
        ValueDecoder.Lengths peeked = null;
        int record = -1;
        long total = 0;
        for (int done = 0, count; done < leftInPage; done += count) {
            int decoded = done == 0 ? aheadEnd - aheadAt : 0;
            count = Math.min(block, leftInPage - done);
            System.arraycopy(ahead, aheadAt, repeats, 0, decoded);
            repetition.read(repeats, decoded, count - decoded, 0);
            int found = definition.read(levels, 0, count, defined);
            if (peeked == null && found > 0) {
                peeked = pages.values().peekLengths();
            }
            if (peeked == null) {
                Arrays.fill(lengths, pages.bytesPerValue());
            } else {
                peeked.read(lengths, found);
            }
            for (int i = 0, value = 0; i < count; i++) {
                if ((repeats[i] == 0 || record < 0) && ++record == records) {
                    return records;
                }
                long bytes = (long) SLOT_BYTES + (levels[i] >= defined ? lengths[value++] : 0);
                sizes[record] += bytes;
                total += bytes;
                if (total > limit) {
                    return record;
                }
            }
        }
        return records;
    }

    /** Appends the records' values, without nulls, to a vector of the physical type, if given. */
    public void read(@Nullable ColumnVector values, int records) throws IOException {
        slots = 0;
        present = 0;
        row += records;
        if (isRepeated()) {
            readRepeated(values, records, false);
            return;
        }
        reserve(records);
        while (slots < records) {
            if (leftInPage == 0) {
                nextPage(values);
            }
            take(values, Math.min(leftInPage, records - slots));
        }
    }

    private void readRepeated(@Nullable ColumnVector values, long records, boolean skip)
            throws IOException {
        long begun = 0;
        while (aheadAt < aheadEnd || lookAhead(values, begun == records)) {
            int end = aheadAt;
            long begunBefore = begun;
            while (end < aheadEnd && (begun < records || ahead[end] != 0)) {
                begun += ahead[end++] == 0 ? 1 : 0;
            }
            recordsInPage -= (int) (begun - begunBefore);
            if (skip) {
                drop(end - aheadAt);
            } else {
                reserve(end - aheadAt);
                System.arraycopy(ahead, aheadAt, repetitions, slots, end - aheadAt);
                take(values, end - aheadAt);
            }
            aheadAt = end;
            if (end < aheadEnd) {
                break;
            }
        }
        UnreadableFile.check(
                begun == records && (skip || repetitions[0] == 0),
                "a column's rows differ from its row group's");
    }

    private boolean lookAhead(@Nullable ColumnVector values, boolean inLastRecord)
            throws IOException {
        if (leftInPage == 0) {
            // Pages are only chosen in a chunk in which no record continues in the next page.
            if (!pages.hasNext() || (inLastRecord && wanted != null)) {
                return false;
            }
            nextPage(values);
        }
        aheadAt = 0;
        aheadEnd = Math.min(leftInPage, LOOKAHEAD);
        pages.repetition.read(ahead, 0, aheadEnd, 0);
        return true;
    }

    private void nextPage(@Nullable ColumnVector values) throws IOException {
        if (values instanceof BytesVector bytes && pages.reuses(bytes.data())) {
            bytes.detach();
        }
        pages.next(0);
        leftInPage = pages.slots();
        if (isRepeated()) {
            countRecords();
        }
        // A wrong row number in the index would shift this column against the others.
        UnreadableFile.check(
                wanted == null
                        || wanted.locations().rowCount(pages.page())
                                == (isRepeated() ? recordsInPage : leftInPage),
                "a page's rows differ from its index");
    }

    private void countRecords() {
        if (ahead.length < Math.min(leftInPage, LOOKAHEAD)) {
            ahead = new int[Math.min(leftInPage, LOOKAHEAD)];
        }
        HybridDecoder levels = pages.repetition.copy();
        recordsInPage = leftInPage;
        for (int left = leftInPage; left > 0; left -= ahead.length) {
            recordsInPage -= levels.read(ahead, 0, Math.min(left, ahead.length), 1);
        }
    }

    private void reserve(int count) {
        if (count > definitions.length - slots) {
            int capacity = Math.max(Math.addExact(slots, count), slots + slots / 2);
            definitions = Arrays.copyOf(definitions, capacity);
            if (isRepeated()) {
                repetitions = Arrays.copyOf(repetitions, capacity);
            }
        }
    }

    private void take(@Nullable ColumnVector values, int count) {
        int found = pages.definition.read(definitions, slots, count, leaf.nesting().definition());
        if (found > 0 && values != null) {
            pages.values().read(values, found);
        }
        leftInPage -= count;
        slots += count;
        present += found;
    }

    /** Returns the number of levels that the last read gave. */
    public int slots() {
        return slots;
    }

    public int[] definitions() {
        return definitions;
    }

    /** Returns the repetition levels; none for a column outside lists and maps. */
    public int[] repetitions() {
        return repetitions;
    }

    /** Returns whether the last read met no null and no empty list. */
    public boolean allPresent() {
        return present == slots;
    }

    /** Inserts the last read's nulls into a vector that holds just its values. */
    public void insertNulls(ColumnVector values) {
        if (allPresent()) {
            return;
        }
        Nesting nesting = leaf.nesting();
        int[] levels = definitions;
        int rows = slots;
        if (nesting.exists() > 0) {
            levels = new int[slots];
            rows = 0;
            for (int i = 0; i < slots; i++) {
                levels[rows] = definitions[i];
                rows += (nesting.exists() - 1 - definitions[i]) >>> 31;
            }
        }
        values.spread(rows, levels, nesting.definition());
    }
}
