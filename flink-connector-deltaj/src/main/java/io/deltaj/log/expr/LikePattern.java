package io.deltaj.log.expr;

import io.deltaj.common.Internal;

import java.util.Arrays;

/** The pattern of a LIKE, matched without the exponential backtracking of a regular expression. */
@Internal
public final class LikePattern {
    private static final int ANY_ONE = -1;
    private static final int ANY_RUN = -2;

    private final int[] symbols;

    public LikePattern(String pattern, String escapeCharacter) {
        if (escapeCharacter.length() != 1) {
            throw new IllegalArgumentException(
                    "The ESCAPE '%s' is not one character.".formatted(escapeCharacter));
        }
        int escape = escapeCharacter.charAt(0);
        int[] letters = pattern.codePoints().toArray();
        int count = 0;
        boolean escaped = false;
        for (int letter : letters) {
            if (escaped && letter != escape && letter != '_' && letter != '%') {
                break;
            } else if (escaped) {
                letters[count++] = letter;
                escaped = false;
            } else if (letter == escape) {
                escaped = true;
            } else {
                letters[count++] = letter == '_' ? ANY_ONE : letter == '%' ? ANY_RUN : letter;
            }
        }
        if (escaped) {
            throw new IllegalArgumentException(
                    "In the LIKE pattern '%s', an escape character is not followed by _, %% or itself."
                            .formatted(pattern));
        }
        symbols = Arrays.copyOf(letters, count);
    }

    /** Returns the prefix that every matching text starts with. */
    public String prefix() {
        int length = 0;
        while (length < symbols.length && symbols[length] >= 0) {
            length++;
        }
        return new String(symbols, 0, length);
    }

    /** On a mismatch, backtracks only to the last %, which then consumes one more character. */
    boolean matches(String text) {
        int symbol = 0;
        int position = 0;
        int afterRun = -1;
        int runEnd = 0;
        while (position < text.length()) {
            int letter = text.codePointAt(position);
            boolean more = symbol < symbols.length;
            if (more && symbols[symbol] == ANY_RUN) {
                afterRun = ++symbol;
                runEnd = position;
            } else if (more && (symbols[symbol] == ANY_ONE || symbols[symbol] == letter)) {
                symbol++;
                position += Character.charCount(letter);
            } else if (afterRun >= 0) {
                symbol = afterRun;
                runEnd = text.offsetByCodePoints(runEnd, 1);
                position = runEnd;
            } else {
                return false;
            }
        }
        while (symbol < symbols.length && symbols[symbol] == ANY_RUN) {
            symbol++;
        }
        return symbol == symbols.length;
    }
}
