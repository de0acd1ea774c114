package io.deltaj.common;

import org.jspecify.annotations.Nullable;

import java.util.NoSuchElementException;

/** A {@link CloseableIterator} defined by one method that produces the next item. */
@Internal
public abstract class LazyIterator<T> implements CloseableIterator<T> {
    private @Nullable T next;
    private boolean done;

    /** Returns the next item, or null at the end. It is not called again after that. */
    protected abstract @Nullable T computeNext();

    @Override
    public final boolean hasNext() {
        if (next == null && !done) {
            next = computeNext();
            done = next == null;
        }
        return !done;
    }

    @Override
    public final T next() {
        T item = hasNext() ? next : null;
        if (item == null) {
            throw new NoSuchElementException();
        }
        next = null;
        return item;
    }
}
