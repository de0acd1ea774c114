package io.deltaj.flink.table.merge;

import org.apache.flink.table.utils.EncodingUtils;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A token of a statement, by Flink's lexical rules. Unlike Spark's, they have no backslash escapes.
 *
 * @param text as it was written
 * @param spaced whether white space or a comment comes before it
 */
record Token(Kind kind, String text, boolean spaced) {
    private static final Pattern NEXT =
            Pattern.compile(
                    "(?<HINT>/\\*\\+.*?\\*/)"
                            + "|(?<blank>[\\s\\p{Z}\\uFEFF]++|(?:--|//)[^\\r\\n]*+|/\\*.*?\\*/)"
                            + "|(?<STRING>(?:'[^']*+')++|(?:\"[^\"]*+\")++)"
                            + "|(?<QUOTED>(?:`[^`]*+`)++)"
                            + "|(?<NUMBER>(?:\\d++(?:\\.\\d*+)?|\\.\\d++)(?:[eE][+-]?\\d++)?"
                            // A name may start with digits, but Flink reads 1OR as two tokens.
                            + "(?:(?![\\w\\p{L}])|(?=(?i:OR)\\b)))"
                            + "|(?<WORD>[\\w$\\p{L}\\p{M}]++)"
                            + "|(?<open>['\"`]|/\\*)"
                            + "|(?<SYMBOL><=>|[<>=!]=|<>|=>|.)",
                    Pattern.DOTALL);

    /** Spark's operators that Flink spells in another way. */
    private static final Map<String, String> OPERATORS =
            Map.of("<=>", " IS NOT DISTINCT FROM ", "==", "=", "!=", "<>");

    enum Kind {
        WORD,
        /** A name in backticks. */
        QUOTED,
        STRING,
        NUMBER,
        SYMBOL,
        HINT,
        END
    }

    private static final Token END = new Token(Kind.END, "", false);

    /** Splits a text, and drops its comments. */
    static List<Token> split(String text) {
        List<Token> tokens = new ArrayList<>();
        boolean spaced = false;
        for (Matcher next = NEXT.matcher(text); next.find(); ) {
            if (next.group("open") != null) {
                throw new IllegalArgumentException(
                        "Cannot parse the MERGE statement: the %s at position %s is never closed. Inside CALL's string, write each quote twice."
                                .formatted(next.group(), next.start() + 1));
            }
            for (Kind kind : EnumSet.complementOf(EnumSet.of(Kind.END))) {
                if (next.group(kind.name()) != null) {
                    tokens.add(new Token(kind, next.group(), spaced));
                }
            }
            spaced = next.group("blank") != null;
        }
        return tokens;
    }

    /** Returns a token of the kind END for an index outside the list. */
    static Token at(List<Token> tokens, int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : END;
    }

    /** Returns the index after the bracket that closes the one at an index, or -1 if none does. */
    static int afterGroup(List<Token> tokens, int open) {
        int depth = 0;
        for (int i = open; i < tokens.size(); i++) {
            depth += tokens.get(i).isAny("(", "[") ? 1 : tokens.get(i).isAny(")", "]") ? -1 : 0;
            if (depth == 0) {
                return i + 1;
            }
        }
        return -1;
    }

    /**
     * Returns the first of these words or symbols outside brackets and CASE, or the list's size.
     */
    static int find(List<Token> tokens, int from, String... wanted) {
        int depth = 0;
        for (int i = from; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (token.kind == Kind.WORD
                    && (at(tokens, i - 1).is(".") || at(tokens, i + 1).is("."))) {
                continue;
            } else if (depth == 0 && token.isAny(wanted)) {
                return i;
            }
            depth =
                    Math.max(
                            0,
                            depth
                                    + (token.isAny("(", "[", "CASE")
                                            ? 1
                                            : token.isAny(")", "]", "END") ? -1 : 0));
        }
        return tokens.size();
    }

    /** Splits a list at its commas. */
    static List<List<Token>> items(List<Token> tokens) {
        List<List<Token>> items = new ArrayList<>();
        for (int start = 0, end; start <= tokens.size(); start = end + 1) {
            end = find(tokens, start, ",");
            items.add(tokens.subList(start, end));
        }
        return items;
    }

    /** Returns the fields of {@code (a, b)} or {@code ROW(a, b)}, or none for anything else. */
    static List<List<Token>> fieldsOf(List<Token> row) {
        int open = at(row, 0).is("ROW") ? 1 : 0;
        return at(row, open).is("(")
                        && afterGroup(row, open) == row.size()
                        && !startsQuery(row, open)
                ? items(row.subList(open + 1, row.size() - 1))
                : List.of();
    }

    /** Whether a query in parentheses starts at an index. */
    static boolean startsQuery(List<Token> tokens, int index) {
        return at(tokens, index).is("(") && at(tokens, index + 1).isAny("SELECT", "WITH");
    }

    /**
     * Returns the parts of the name that starts at an index. It has twice as many tokens, less one.
     */
    static List<String> nameAt(List<Token> tokens, int start) {
        List<String> parts = new ArrayList<>();
        for (int i = start;
                at(tokens, i).isName() && (i == start || tokens.get(i - 1).is("."));
                i += 2) {
            parts.add(tokens.get(i).name());
        }
        return parts;
    }

    /** Returns the tokens as they were written, on one line. */
    static String print(List<Token> tokens) {
        return tokens.stream()
                .map(token -> (token.spaced ? " " : "") + token.text)
                .collect(Collectors.joining())
                .strip();
    }

    /** Prints for a message, without hints, which may hold a secret. */
    static String display(List<Token> tokens) {
        return print(tokens.stream().filter(token -> token.kind != Kind.HINT).toList());
    }

    /** Returns a name in backticks. */
    static String quote(String... parts) {
        return Stream.of(parts)
                .map(EncodingUtils::escapeIdentifier)
                .collect(Collectors.joining("."));
    }

    /** Returns the token in Flink's spelling, with the space before it. */
    String toFlink() {
        return (spaced ? " " : "") + OPERATORS.getOrDefault(text, text);
    }

    boolean is(String spelling) {
        return text.equalsIgnoreCase(spelling);
    }

    boolean isAny(String... spellings) {
        return Stream.of(spellings).anyMatch(this::is);
    }

    boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED;
    }

    String name() {
        return kind == Kind.QUOTED ? text.substring(1, text.length() - 1).replace("``", "`") : text;
    }
}
