package io.deltaj.quickstart;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.DeltaException;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** Prints each statement of a script with its result, and stops at the first unexpected error. */
public final class QuickStart {
    private QuickStart() {}

    public static void main(String[] args) throws Exception {
        PrintWriter out = new PrintWriter(System.out, true, UTF_8);
        Path file = Path.of(args[0]);
        List<Script.Statement> statements;
        try {
            statements = Script.read(file);
        } catch (IOException e) {
            out.println(
                    e instanceof NoSuchFileException
                            ? "There is no script at " + file.toAbsolutePath()
                            : "Cannot read " + file + ": " + e.getMessage());
            System.exit(1);
            return;
        }
        boolean succeeded;
        try (EmbeddedSql sql = new EmbeddedSql()) {
            succeeded = run(statements, sql, out);
        }
        System.exit(succeeded ? 0 : 1);
    }

    private static boolean run(List<Script.Statement> statements, EmbeddedSql sql, PrintWriter out)
            throws InterruptedException {
        for (Script.Statement statement : statements) {
            out.println(statement.text());
            try {
                sql.run(statement.text(), out);
                if (statement.expectsError()) {
                    out.printf("Line %d was expected to fail, but ran.%n", statement.line());
                    return false;
                }
            } catch (RuntimeException e) {
                if (!statement.expectsError()) {
                    out.printf("%nLine %d failed: %s%n", statement.line(), reason(e));
                    return false;
                }
                out.println("Refused: " + reason(e));
            }
            out.println();
        }
        return true;
    }

    /**
     * Flink wraps an error many times. The connector's own message, else the innermost, says most.
     */
    private static String reason(Throwable error) {
        Throwable chosen = error;
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause.getMessage() != null) {
                chosen = cause;
            }
            if (cause instanceof DeltaException) {
                break;
            }
        }
        return String.valueOf(chosen.getMessage());
    }
}
