package io.deltaj.common;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that a misspelt option, property or column was meant to be. */
@Internal
public final class Spelling {
    private static final int MAX_COMPARED_LENGTH = 256;

    private Spelling() {}

    /** Returns the candidate that takes the fewest edits to reach, ignoring letter case. */
    public static Optional<String> nearest(String typed, Collection<String> candidates) {
        String wanted = normalize(typed);
        return candidates.stream()
                .min(
                        Comparator.<String>comparingInt(name -> distance(wanted, normalize(name)))
                                .thenComparing(Comparator.naturalOrder()));
    }

    private static String normalize(String name) {
        return name.substring(0, Math.min(name.length(), MAX_COMPARED_LENGTH))
                .toLowerCase(Locale.ROOT);
    }

    private static int distance(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
