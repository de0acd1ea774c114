package io.deltaj.flink.table.merge;

import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.util.ExceptionUtils;

import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Explains why Flink refuses a query.
 *
 * @param sql the query, or nothing if Flink fails after its validation
 */
record Refusal(String sql, Throwable failure) {
    private static final Pattern POSITION = Pattern.compile("line (\\d+), column (\\d+)");
    private static final Pattern HINT = Pattern.compile("(?s)/\\*\\+.*?\\*/");
    private static final Pattern WORD = Pattern.compile("(?<![\\w`'])[A-Za-z_]\\w*+");

    /** Where the parser stops at one of these, it is more likely syntax than a name. */
    private static final Pattern SYNTAX =
            Pattern.compile(
                    "(?i)SELECT|FROM|WHERE|AS|ON|JOIN|LEFT|AND|OR|NOT|IN|IS|BY|CASE|WHEN|THEN|ELSE|UNION|ALL|NULL");

    /** Leaves out positions, which are those of a query that the user has not written. */
    String reason() {
        Throwable root =
                ExceptionUtils.findThrowable(failure, cause -> cause.getCause() == null)
                        .orElse(failure);
        return String.valueOf(root.getMessage())
                .replaceFirst("(?s)\\s*Was expecting.*", "")
                .replaceAll(
                        " at line \\d+, column \\d+|From line \\d+, column \\d+ to line \\d+, column \\d+: ",
                        "")
                .strip();
    }

    /** Returns the start of the text at which Flink stops. */
    Optional<String> place() {
        return offset().map(at -> withoutHints().substring(at).replaceAll("\\s+", " "))
                .map("%.40s"::formatted);
    }

    String remedy(Predicate<String> isReserved) {
        String reason = reason();
        if (failure instanceof SqlParserException) {
            return Token.split(sql).stream().anyMatch(token -> token.text().startsWith("\""))
                    ? "Write a string in single quotes, each twice inside CALL's string, and a name in backticks"
                    : reservedWord(isReserved)
                            .map(
                                    "Flink reserves the word %1$s. As a name, write it in backticks: `%1$s`"
                                            ::formatted)
                            .orElse("Write it in Flink SQL's syntax");
        } else if (reason.contains("Illegal use of 'NULL'")) {
            return "Give the NULL a type: write CAST(NULL AS type)";
        } else if (reason.matches("(?s)Object '.*' not found.*")) {
            return "Check the name. MERGE sees no temporary tables or views, and no other catalog";
        } else if (reason.startsWith("No match found for function")) {
            return "Call a function of Flink SQL with the types that it takes. MERGE sees no temporary functions";
        } else if (reason.contains("not found")) {
            return "Check the name and its letter case";
        } else if (reason.contains("implicit type conversion")
                || reason.startsWith("Cannot apply")) {
            return "Give the operands types that fit, with CAST if need be";
        }
        return "Rewrite it by Flink SQL's rules";
    }

    /** The parser stops at a reserved word, or one token before or after it. */
    private Optional<String> reservedWord(Predicate<String> isReserved) {
        return offset().flatMap(
                        at ->
                                WORD.matcher(withoutHints())
                                        .results()
                                        .filter(
                                                word ->
                                                        word.end() >= at - 1
                                                                && word.start()
                                                                        <= at + "AS ".length())
                                        .filter(word -> !sql.startsWith("(", word.end()))
                                        .map(MatchResult::group)
                                        .filter(word -> !SYNTAX.matcher(word).matches())
                                        .filter(isReserved)
                                        .findFirst());
    }

    private Optional<Integer> offset() {
        Matcher position = POSITION.matcher(String.valueOf(failure.getMessage()));
        if (!position.find()) {
            return Optional.empty();
        }
        int line = 0;
        for (int i = Integer.parseInt(position.group(1)); i > 1; i--) {
            line = sql.indexOf('\n', line) + 1;
        }
        return Optional.of(line + Integer.parseInt(position.group(2)) - 1)
                .filter(at -> at >= 0 && at < sql.length());
    }

    /** A hint may hold a secret. Spaces take its place, so that positions stay right. */
    private String withoutHints() {
        return HINT.matcher(sql).replaceAll(hint -> " ".repeat(hint.group().length()));
    }
}
