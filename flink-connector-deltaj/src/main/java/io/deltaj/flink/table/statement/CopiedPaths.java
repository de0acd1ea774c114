package io.deltaj.flink.table.statement;

import org.apache.flink.annotation.Internal;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * Distinguishes a {@code 'path'} that CREATE TABLE LIKE copied from one that the user wrote. Both
 * have the same text, but a copied path is the same string instance that a catalog handed to Flink.
 */
@Internal
public final class CopiedPaths {
    private static final List<WeakReference<String>> HANDED_OUT = new ArrayList<>();

    private CopiedPaths() {}

    /** Records a path that a catalog hands to Flink. */
    public static synchronized void add(String path) {
        HANDED_OUT.removeIf(reference -> reference.refersTo(null));
        HANDED_OUT.add(new WeakReference<>(path));
    }

    public static synchronized boolean isCopied(String path) {
        return HANDED_OUT.stream().anyMatch(reference -> reference.refersTo(path));
    }
}
