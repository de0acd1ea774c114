package io.deltaj.log.expr;

import io.deltaj.log.expr.SqlLexer.Kind;
import io.deltaj.log.expr.SqlLexer.Token;

import java.util.List;
import java.util.Set;

/** A cursor over the tokens of an expression. */
final class SqlTokens {
    private static final Set<String> STARTS_OF_OPERANDS = Set.of("(", "+", "-", "!");

    private final List<Token> tokens;
    private final Set<Integer> names;
    private int lastGuess = -1;
    private int index;

    /** The words at the indexes in {@code names} are read as names, even if they are keywords. */
    SqlTokens(List<Token> tokens, Set<Integer> names) {
        this.tokens = tokens;
        this.names = names;
    }

    /** Returns the index of the last word that was read as a keyword and could be a name, or -1. */
    int lastGuess() {
        return lastGuess;
    }

    /**
     * Consumes a keyword at a position where it could also be a column's name, unless it is read as
     * a name.
     */
    boolean skipUnlessName(String keyword) {
        if (!peek().is(keyword) || names.contains(index)) {
            return false;
        }
        Token next = tokens.get(index + 1);
        if (next.kind() == Kind.END
                || (next.kind() == Kind.SYMBOL && !STARTS_OF_OPERANDS.contains(next.text()))) {
            return false;
        }
        // A word before a parenthesis is never a column's name, so there is no guess to undo.
        lastGuess = next.is("(") ? lastGuess : index;
        index++;
        return true;
    }

    Token peek() {
        return tokens.get(index);
    }

    boolean at(Kind kind) {
        return peek().kind() == kind;
    }

    Token take(Kind kind) {
        if (!at(kind)) {
            throw unexpected();
        }
        return tokens.get(index++);
    }

    /** Consumes the next token if it is one of these words or symbols. */
    boolean skip(String... spellings) {
        for (String spelling : spellings) {
            if (peek().is(spelling)) {
                index++;
                return true;
            }
        }
        return false;
    }

    void expect(String spelling) {
        if (!skip(spelling)) {
            throw new IllegalArgumentException(
                    "Expected %s but found %s.".formatted(spelling, describe()));
        }
    }

    IllegalArgumentException unexpected() {
        return new IllegalArgumentException(
                "Found %s, which is not supported there.".formatted(describe()));
    }

    private String describe() {
        return at(Kind.END)
                ? "the end of the text"
                : "'%s' at position %s".formatted(peek().text(), peek().position() + 1);
    }
}
