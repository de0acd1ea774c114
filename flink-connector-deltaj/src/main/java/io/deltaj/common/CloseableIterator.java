package io.deltaj.common;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** A lazy sequence that may hold files open until it is closed. */
@Supported
public interface CloseableIterator<T> extends Iterator<T>, AutoCloseable {

    @Override
    void close();

    /** Reads all that is left into memory, and closes this iterator. */
    default List<T> toList() {
        try (CloseableIterator<T> items = this) {
            List<T> list = new ArrayList<>();
            items.forEachRemaining(list::add);
            return list;
        }
    }
}
