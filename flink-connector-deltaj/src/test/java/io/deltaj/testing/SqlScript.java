package io.deltaj.testing;

import org.apache.flink.core.execution.JobClient;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of Flink's SQL client that the docs rely on: statements, SET and RESET. */
final class SqlScript {
    private static final Pattern TOKEN =
            Pattern.compile("'[^']*'|`[^`]*`|--[^\n]*|.", Pattern.DOTALL);
    private static final Pattern SETTING = Pattern.compile("(?:RE)?SET '(.*?)'(?: = '(.*)')?");
    private static final Pattern SESSION_STATE =
            Pattern.compile("(USE|(CREATE|DROP) (CATALOG|TEMPORARY)) ");
    private static final Pattern WRITE =
            Pattern.compile(
                    "(INSERT|EXECUTE|(CREATE|REPLACE).*\\sAS\\s+SELECT)\\s", Pattern.DOTALL);

    private final Map<String, String> settings = new HashMap<>();
    private final List<String> sessionState = new ArrayList<>();
    private final BooleanSupplier streamsCaughtUp;
    private Sql session;

    SqlScript(BooleanSupplier streamsCaughtUp) {
        this.streamsCaughtUp = streamsCaughtUp;
    }

    List<Map.Entry<String, List<String>>> run(String script) {
        List<Map.Entry<String, List<String>>> results = new ArrayList<>();
        for (String statement : split(script)) {
            try {
                results.add(Map.entry(statement, execute(statement)));
            } catch (Exception e) {
                throw new AssertionError("This statement failed: " + statement, e);
            }
        }
        return results;
    }

    private List<String> execute(String statement) throws Exception {
        Matcher setting = SETTING.matcher(statement);
        if (setting.matches()) {
            // A TableEnvironment cannot change its mode, so the next statement gets a new one.
            settings.compute(setting.group(1), (key, old) -> setting.group(2));
            session = null;
            return List.of();
        }
        if (session == null) {
            session = new Sql(settings);
            sessionState.forEach(session::run);
        }
        boolean inMemory =
                "default_catalog".equals(session.tables().getCurrentCatalog())
                        && statement.startsWith("CREATE")
                        && !WRITE.matcher(statement).lookingAt();
        if (inMemory || SESSION_STATE.matcher(statement).lookingAt()) {
            sessionState.add(statement);
        }
        if (!"batch".equalsIgnoreCase(settings.get("execution.runtime-mode"))) {
            if (statement.startsWith("SELECT") || statement.startsWith("WITH")) {
                try (Sql.Running query = session.follow(statement)) {
                    return firstRow(query);
                }
            }
            if (WRITE.matcher(statement).lookingAt()) {
                runForAWhile(session.start(statement));
                return List.of();
            }
        }
        return session.rows(statement);
    }

    /** Flink hands a query's rows over at a checkpoint, and a page's interval may be long. */
    private List<String> firstRow(Sql.Running query) throws Exception {
        if (!settings.containsKey("execution.checkpointing.interval")) {
            return query.take(1);
        }
        FutureTask<List<String>> row = new FutureTask<>(() -> query.take(1));
        new Thread(row, "first-row").start();
        Await.until(
                "the query has a row",
                () -> {
                    TestCluster.triggerCheckpoints();
                    return row.isDone();
                });
        return row.get();
    }

    private void runForAWhile(JobClient job) throws Exception {
        Await.until(
                "the insert ends or takes checkpoints",
                () -> ended(job) || (checkpoints(job) > 2 && streamsCaughtUp.getAsBoolean()));
        if (ended(job)) {
            job.getJobExecutionResult().get();
        } else {
            TestCluster.cancelJobs();
        }
    }

    private static boolean ended(JobClient job) throws Exception {
        return job.getJobStatus().get().isGloballyTerminalState();
    }

    private static long checkpoints(JobClient job) throws Exception {
        var graph = TestCluster.get().getArchivedExecutionGraph(job.getJobID()).get();
        var statistics = graph.getCheckpointStatsSnapshot();
        return statistics == null ? 0 : statistics.getCounts().getNumberOfCompletedCheckpoints();
    }

    private static List<String> split(String script) {
        List<String> statements = new ArrayList<>();
        StringBuilder current = new StringBuilder();
        for (Matcher tokens = TOKEN.matcher(script); tokens.find(); ) {
            String token = tokens.group();
            if (!token.startsWith("--")) {
                current.append(token);
            }
            String text = token.equals(";") ? current.toString().strip() : "";
            if (!text.isEmpty() && (!text.startsWith("EXECUTE") || text.endsWith("END;"))) {
                statements.add(text.substring(0, text.length() - 1));
                current.setLength(0);
            }
        }
        if (!current.toString().isBlank()) {
            throw new AssertionError("This statement lacks its semicolon: " + current);
        }
        return statements;
    }
}
