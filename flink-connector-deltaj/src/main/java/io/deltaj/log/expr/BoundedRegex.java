package io.deltaj.log.expr;

import java.util.regex.Pattern;

/** The pattern of an RLIKE. A match that backtracks too much or overflows the stack is an error. */
final class BoundedRegex {
    /**
     * The character reads allowed for one match, plus {@link #STEPS_PER_CHARACTER} for each
     * character of the text.
     */
    private static final int MAX_STEPS = 100_000_000;

    private static final int STEPS_PER_CHARACTER = 100;

    private final Pattern pattern;

    BoundedRegex(String regex) {
        this.pattern = Pattern.compile(regex);
    }

    boolean occursIn(String text) {
        try {
            return pattern.matcher(new Metered(text)).find();
        } catch (StackOverflowError e) {
            // The JDK recurses for each repetition of a group with alternatives.
            throw refusal("repeats a group too often", text);
        }
    }

    private IllegalArgumentException refusal(String problem, String text) {
        return new IllegalArgumentException(
                "The pattern '%.100s' %s on a text of %d characters. Simplify it, with character classes or possessive quantifiers."
                        .formatted(pattern, problem, text.length()));
    }

    private final class Metered implements CharSequence {
        private final String text;
        private long stepsLeft;

        Metered(String text) {
            this.text = text;
            this.stepsLeft = MAX_STEPS + (long) STEPS_PER_CHARACTER * text.length();
        }

        @Override
        public char charAt(int index) {
            if (--stepsLeft < 0) {
                throw refusal("backtracks past the limit", text);
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
