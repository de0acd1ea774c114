package io.deltaj.e2e.harness;

import io.deltaj.testing.RowText;

import java.nio.file.Path;
import java.util.List;

/** delta-rs, as a reader of what deltaj wrote. */
public final class DeltaRs {
    private DeltaRs() {}

    /** Runs a query on the table {@code t}, and returns sorted lines of {@link RowText}. */
    public static List<String> rows(Path table, String query) throws Exception {
        String python = Programs.tool("bin/python").toString();
        String script = "src/test/resources/delta_rs_query.py";
        return Programs.run("delta-rs", new ProcessBuilder(python, script, table.toString(), query))
                .stream()
                .map(RowText::normalize)
                .sorted()
                .toList();
    }
}
