package io.deltaj.quickstart;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a file of SQL into statements. */
final class Script {
    private static final Pattern TOKEN =
            Pattern.compile(
                    "--[^\n]*|/\\*.*?\\*/|'[^']*'|`[^`]*`|\"[^\"]*\"|\\s+|\\w+|.", Pattern.DOTALL);
    private static final Pattern OPEN_STATEMENT_SET =
            Pattern.compile(
                    "[^'(]*\\bSTATEMENT\\s+SET\\s+BEGIN\\b(?!.*;\\s*END\\s*;\\z).*",
                    Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    private static final Pattern EXPECTS_ERROR =
            Pattern.compile(
                    "^\\s*--\\s*expect an error", Pattern.MULTILINE | Pattern.CASE_INSENSITIVE);

    private Script() {}

    /**
     * One statement.
     *
     * @param text as written, with the comments before it
     * @param line where its first word stands
     */
    record Statement(String text, int line) {
        /** Whether a comment says that the script goes on when this statement is refused. */
        boolean expectsError() {
            return EXPECTS_ERROR.matcher(text).find();
        }
    }

    static List<Statement> read(Path file) throws IOException {
        String script = decode(file).replace("\uFEFF", "").replaceAll("\r\n?", "\n");
        List<Statement> statements = new ArrayList<>();
        StringBuilder code = new StringBuilder();
        int start = 0;
        int line = 0;
        for (Matcher token = TOKEN.matcher(script); token.find(); ) {
            String text = token.group();
            if (text.isBlank() || text.startsWith("--") || text.startsWith("/*")) {
                code.append(' ');
                continue;
            }
            code.append(text);
            if (!text.equals(";")) {
                line = line > 0 ? line : (int) script.substring(0, token.end()).lines().count();
            } else if (!OPEN_STATEMENT_SET.matcher(code).matches()) {
                if (line > 0) {
                    statements.add(
                            new Statement(script.substring(start, token.end()).strip(), line));
                }
                start = token.end();
                code.setLength(0);
                line = 0;
            }
        }
        if (line > 0) {
            statements.add(new Statement(script.substring(start).strip(), line));
        }
        return statements;
    }

    private static String decode(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        boolean utf16 = bytes.length > 1 && (bytes[0] == (byte) 0xFF || bytes[0] == (byte) 0xFE);
        try {
            return (utf16 ? UTF_16 : UTF_8).newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new IOException(file + " is not UTF-8 text. Save it as UTF-8.", e);
        }
    }
}
