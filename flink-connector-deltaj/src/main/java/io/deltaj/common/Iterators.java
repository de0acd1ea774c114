package io.deltaj.common;

import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.function.Function;
import java.util.function.Predicate;

/** Lazy combinations of {@link CloseableIterator}s. Closing a result closes its inputs. */
@Internal
public final class Iterators {
    private Iterators() {}

    public static <T> CloseableIterator<T> of(Iterable<? extends T> items) {
        Iterator<? extends T> iterator = items.iterator();
        return new LazyIterator<>() {
            @Override
            protected @Nullable T computeNext() {
                return iterator.hasNext() ? iterator.next() : null;
            }

            @Override
            public void close() {}
        };
    }

    public static <T> CloseableIterator<T> filter(
            CloseableIterator<T> input, Predicate<? super T> keep) {
        return new LazyIterator<>() {
            @Override
            protected @Nullable T computeNext() {
                while (input.hasNext()) {
                    T item = input.next();
                    if (keep.test(item)) {
                        return item;
                    }
                }
                return null;
            }

            @Override
            public void close() {
                input.close();
            }
        };
    }

    public static <T, R> CloseableIterator<R> map(
            CloseableIterator<T> input, Function<? super T, ? extends R> function) {
        return new LazyIterator<>() {
            @Override
            protected @Nullable R computeNext() {
                return input.hasNext() ? function.apply(input.next()) : null;
            }

            @Override
            public void close() {
                input.close();
            }
        };
    }

    /** Holds one inner iterator open at a time. */
    public static <T, R> CloseableIterator<R> flatMap(
            CloseableIterator<T> input,
            Function<? super T, ? extends CloseableIterator<? extends R>> function) {
        return new LazyIterator<>() {
            private @Nullable CloseableIterator<? extends R> current;

            @Override
            protected @Nullable R computeNext() {
                while (current == null || !current.hasNext()) {
                    closeCurrent();
                    if (!input.hasNext()) {
                        return null;
                    }
                    current = function.apply(input.next());
                }
                return current.next();
            }

            private void closeCurrent() {
                if (current != null) {
                    current.close();
                    current = null;
                }
            }

            @Override
            public void close() {
                try (input) {
                    closeCurrent();
                }
            }
        };
    }
}
