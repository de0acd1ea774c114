package io.deltaj.log.expr;

import io.deltaj.log.schema.PrimitiveType;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits text by Spark's lexical rules, which differ from standard SQL in quotes and numbers. */
final class SqlLexer {
    private static final Pattern NUMBER =
            Pattern.compile(
                    "(\\d++(\\.\\d*+)?|(\\.\\d++))(e[+-]?\\d++)?(bd|[lsyfd])?(?![\\w\\p{L}])",
                    Pattern.CASE_INSENSITIVE);
    private static final Pattern WORD = Pattern.compile("[\\w\\p{L}]++");
    private static final Pattern SYMBOL =
            Pattern.compile("<=>|[<>=!]=|<>|\\|\\||::|.", Pattern.DOTALL);
    private static final Pattern ESCAPE =
            Pattern.compile("u(\\p{XDigit}{4})|U(\\p{XDigit}{8})|([01][0-7]{2})");
    private static final int MAX_NUMBER_LENGTH = 400;

    private final String text;
    private int position;

    enum Kind {
        WORD,
        /** A name in backticks. */
        QUOTED,
        STRING,
        NUMBER,
        SYMBOL,
        END
    }

    /** For a string or a quoted name, {@code text} is the content, unquoted and unescaped. */
    record Token(Kind kind, String text, int position) {
        boolean is(String spelling) {
            return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equalsIgnoreCase(spelling);
        }

        String upper() {
            return text.toUpperCase(Locale.ROOT);
        }
    }

    private SqlLexer(String text) {
        this.text = text;
    }

    static List<Token> split(String text) {
        SqlLexer lexer = new SqlLexer(text);
        List<Token> tokens = new ArrayList<>();
        for (lexer.skipBlanks(); lexer.position < text.length(); lexer.skipBlanks()) {
            tokens.add(lexer.next());
        }
        tokens.add(new Token(Kind.END, "", text.length()));
        return tokens;
    }

    /**
     * Parses a number, which may start with a minus sign. Its suffix gives its type, or else its
     * form and size do.
     */
    static Expression number(String spelling) {
        if (spelling.length() > MAX_NUMBER_LENGTH) {
            throw new IllegalArgumentException("A number has too many digits.");
        }
        String upper = spelling.toUpperCase(Locale.ROOT);
        String digits = upper.replaceFirst("[A-Z]+$", "");
        return switch (upper.substring(digits.length())) {
            case "Y" -> Literal.of(Values.cast(digits, PrimitiveType.BYTE));
            case "S" -> Literal.of(Values.cast(digits, PrimitiveType.SHORT));
            case "L" -> Literal.of(Values.cast(digits, PrimitiveType.LONG));
            case "F" -> finite(Float.valueOf(digits), spelling);
            case "D" -> finite(Double.valueOf(digits), spelling);
            case "BD" -> Literal.of(new BigDecimal(digits));
            default ->
                    digits.contains("E") ? finite(Double.valueOf(digits), spelling) : exact(digits);
        };
    }

    private static Expression exact(String digits) {
        BigDecimal value = new BigDecimal(digits);
        int bits = digits.contains(".") ? Long.SIZE : value.toBigInteger().bitLength();
        if (bits < Integer.SIZE) {
            return Literal.of(value.intValue());
        }
        return bits < Long.SIZE ? Literal.of(value.longValue()) : Literal.of(value);
    }

    private static Expression finite(Number value, String spelling) {
        if (Double.isInfinite(value.doubleValue())) {
            throw new IllegalArgumentException("The number " + spelling + " is out of range.");
        }
        return Literal.of(value);
    }

    private Token next() {
        int start = position;
        char first = text.charAt(position);
        if (first == '`') {
            return new Token(Kind.QUOTED, quoted(false), start);
        }
        if (atStringQuote(position)) {
            return new Token(Kind.STRING, quoted(true), start);
        }
        if ((first == 'r' || first == 'R') && atStringQuote(position + 1)) {
            position++;
            return new Token(Kind.STRING, quoted(false), start);
        }
        String found = match(NUMBER);
        if (found != null) {
            return new Token(Kind.NUMBER, found, start);
        }
        found = match(WORD);
        return found != null
                ? new Token(Kind.WORD, found, start)
                : new Token(Kind.SYMBOL, String.valueOf(match(SYMBOL)), start);
    }

    private boolean atStringQuote(int index) {
        return text.startsWith("'", index) || text.startsWith("\"", index);
    }

    private String quoted(boolean escapes) {
        int start = position;
        char quote = text.charAt(position++);
        StringBuilder value = new StringBuilder();
        while (position < text.length()) {
            char letter = text.charAt(position++);
            if (letter == '\\' && escapes && position < text.length()) {
                value.append(escape());
            } else if (letter != quote) {
                value.append(letter);
            } else if (position == text.length() || text.charAt(position) != quote) {
                return value.toString();
            } else {
                value.append(text.charAt(position++));
            }
        }
        throw new IllegalArgumentException(
                "The quote at position %s is never closed.".formatted(start + 1));
    }

    private String escape() {
        String code = match(ESCAPE);
        if (code != null) {
            return Character.toString(
                    Character.isDigit(code.charAt(0))
                            ? Integer.parseInt(code, 8)
                            : Integer.parseUnsignedInt(code.substring(1), 16));
        }
        char letter = text.charAt(position++);
        return switch (letter) {
            case '0' -> "\0";
            case 'b' -> "\b";
            case 'n' -> "\n";
            case 'r' -> "\r";
            case 't' -> "\t";
            case 'Z' -> "\032";
            // These stay escaped, for LIKE.
            case '%', '_' -> "\\" + letter;
            default -> String.valueOf(letter);
        };
    }

    private void skipBlanks() {
        while (position < text.length()) {
            if (text.startsWith("--", position)) {
                int end = text.indexOf('\n', position);
                position = end < 0 ? text.length() : end;
            } else if (text.startsWith("/*", position)) {
                int end = text.indexOf("*/", position + 2);
                if (end < 0) {
                    throw new IllegalArgumentException("A comment is never closed.");
                }
                position = end + 2;
            } else if (isBlank(text.charAt(position))) {
                position++;
            } else {
                return;
            }
        }
    }

    private static boolean isBlank(char letter) {
        return Character.isWhitespace(letter) || Character.isSpaceChar(letter) || letter == 0x85;
    }

    private @Nullable String match(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(position, text.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        position = matcher.end();
        return matcher.group();
    }
}
