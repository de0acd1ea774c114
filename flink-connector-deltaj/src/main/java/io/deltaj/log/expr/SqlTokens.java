package io.deltaj.log.expr;

import io.deltaj.log.expr.SqlLexer.Kind;
import io.deltaj.log.expr.SqlLexer.Token;

import java.util.List;

/** A position in the tokens of an expression. */
final class SqlTokens {
    private final List<Token> tokens;
    private int index;

    SqlTokens(String text) {
        tokens = SqlLexer.split(text);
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

    /** Steps over the next token if it is one of these words or symbols. */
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
