package io.deltaj.e2e.harness;

import io.deltaj.testing.RowText;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The Spark process that the tests of a JVM share. Its session's time zone is UTC. */
public final class Spark implements AutoCloseable {
    private static Spark instance;

    private final Path log = Programs.newLog("spark");
    private final Process process;
    private final ObjectOutputStream statements;
    private final ObjectInputStream answers;

    /** Starts a process with more settings, each written as {@code key=value}. */
    private Spark(String... settings) throws IOException {
        Path scratch = Files.createTempDirectory(Path.of("target"), "spark").toAbsolutePath();
        List<String> command =
                Programs.java(
                        List.of(
                                "-Xmx3g",
                                "-XX:ReservedCodeCacheSize=400m",
                                "-Djava.io.tmpdir=" + scratch,
                                "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
                                "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED"),
                        "spark/target/classes:"
                                + Files.readString(Path.of("spark/target/classpath.txt")),
                        "io.deltaj.e2e.spark.SparkServer");
        command.add(scratch.toString());
        command.addAll(List.of(settings));
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(log.toFile());
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        process = Programs.start(builder);
        statements = new ObjectOutputStream(process.getOutputStream());
        statements.flush();
        answers = new ObjectInputStream(process.getInputStream());
    }

    /** Returns the name by which both Spark and deltaj's catalog address a table's folder. */
    public static String name(Path table) {
        return "delta.`" + table + "`";
    }

    /** Starts a process of its own, whose catalog is a Hive Metastore. */
    public static Spark withMetastore(HiveServer hive) throws IOException {
        return new Spark(
                "spark.sql.catalogImplementation=hive",
                "spark.sql.warehouse.dir=" + hive.warehouse(),
                "spark.hadoop.hive.metastore.uris=" + hive.uri());
    }

    /** Runs a statement, formatted if it has arguments, and returns its rows as plain values. */
    public static synchronized List<List<Object>> sql(String statement, Object... args) {
        try {
            instance = instance == null ? new Spark() : instance;
        } catch (IOException e) {
            throw new IllegalStateException("Spark did not start; see target/logs", e);
        }
        return instance.run(statement, args);
    }

    /** Like {@link #sql}, in this process. */
    @SuppressWarnings("unchecked")
    public synchronized List<List<Object>> run(String statement, Object... args) {
        String text = args.length == 0 ? statement : String.format(Locale.ROOT, statement, args);
        Object answer;
        try {
            statements.writeObject(text);
            statements.flush();
            answer = answers.readObject();
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException("Spark is gone; see target/logs", e);
        }
        if (answer instanceof String error) {
            throw new AssertionError("Spark failed on " + text + "\n" + error);
        }
        return (List<List<Object>>) answer;
    }

    /** Returns a query's rows as sorted lines of {@link RowText}. */
    public static List<String> rows(String query, Object... args) {
        return lines(sql(query, args));
    }

    /** Prints rows of Spark or of Flink as sorted lines of {@link RowText}. */
    public static List<String> lines(List<?> rows) {
        return rows.stream().map(RowText::of).map(RowText::normalize).sorted().toList();
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
