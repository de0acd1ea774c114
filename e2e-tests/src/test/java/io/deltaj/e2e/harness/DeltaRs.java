package io.deltaj.e2e.harness;

import io.deltaj.testing.RowText;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Reads tables with delta-rs. Its version 1.5.0 misses rows, in its own tables too, for a count
 * that reads no column, and where min or max stand beside other aggregates. Queries must avoid
 * both.
 */
public final class DeltaRs {
    private DeltaRs() {}

    /** Runs a query on the table {@code t}, and returns sorted lines of {@link RowText}. */
    public static List<String> rows(Path table, String query) throws Exception {
        return rows(table.toString(), Map.of(), query);
    }

    /** Runs a query on a table of an object store that the environment variables describe. */
    public static List<String> rows(String table, Map<String, String> environment, String query)
            throws Exception {
        ProcessBuilder python =
                new ProcessBuilder(
                        Programs.tool("bin/python").toString(),
                        "src/test/resources/delta_rs_query.py",
                        table,
                        query);
        python.environment().putAll(environment);
        return Programs.run("delta-rs", python).stream().map(RowText::normalize).sorted().toList();
    }
}
