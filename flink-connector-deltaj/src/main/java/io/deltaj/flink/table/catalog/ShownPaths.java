package io.deltaj.flink.table.catalog;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells a {@code 'path'} that CREATE TABLE LIKE copied from one that the user wrote. The two have
 * the same text, but a copied one is the very string object that a catalog handed to Flink.
 */
final class ShownPaths {
    private static final List<WeakReference<String>> SHOWN = new ArrayList<>();

    private ShownPaths() {}

    static synchronized void add(String path) {
        SHOWN.removeIf(shown -> shown.refersTo(null));
        SHOWN.add(new WeakReference<>(path));
    }

    static synchronized boolean isCopied(String path) {
        return SHOWN.stream().anyMatch(shown -> shown.refersTo(path));
    }
}
