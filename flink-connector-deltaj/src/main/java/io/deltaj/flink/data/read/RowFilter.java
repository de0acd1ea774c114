package io.deltaj.flink.data.read;

import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

/**
 * Applies a slice's deletion vectors. The cost of a batch follows the rows that they name in it.
 */
final class RowFilter {
    private final DeletionVector rows;

    /** Whether {@link #rows} are the ones to keep, or else the ones to drop. */
    private final boolean keep;

    private RowFilter(DeletionVector rows, boolean keep) {
        this.rows = rows;
        this.keep = keep;
    }

    static RowFilter load(Storage storage, Location root, FileSlice slice) {
        DeletionVectorDescriptor only = slice.only();
        DeletionVector dropped = DeletionVectorReader.read(storage, root, slice.except());
        if (only == null) {
            return new RowFilter(dropped, false);
        }
        DeletionVector kept = DeletionVectorReader.read(storage, root, only);
        kept.removeAll(dropped);
        return new RowFilter(kept, true);
    }

    /** Returns a row, from this one on, before which none is selected; the highest long if none. */
    long firstCandidate(long from) {
        return keep ? next(from) : from;
    }

    RowSelection select(long first, int size) {
        long named = next(first);
        if (named >= first + size) {
            return new RowSelection(first, keep ? 0 : size, null);
        }
        int[] positions = new int[size];
        int count = 0;
        for (int position = 0; position < size; position++) {
            boolean inVector = first + position == named;
            if (inVector == keep) {
                positions[count++] = position;
            }
            if (inVector) {
                named = next(named + 1);
            }
        }
        return new RowSelection(first, count, positions);
    }

    private long next(long from) {
        long row = rows.next(from);
        return row < 0 ? Long.MAX_VALUE : row;
    }
}
