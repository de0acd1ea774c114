package io.deltaj.e2e.harness;

import io.deltaj.testing.Await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A database server of one process on loopback, with one session for the test's statements. */
public abstract class DatabaseServer implements AutoCloseable {
    private final String port;
    private Process process;
    private Connection session;

    DatabaseServer() throws IOException {
        port = Programs.freePort();
    }

    /** Starts the server, and returns when it answers. */
    final void start(String name, ProcessBuilder server) throws IOException {
        Path log = Programs.newLog(name);
        process = Programs.start(server.redirectErrorStream(true).redirectOutput(log.toFile()));
        Await.until(
                name + " answers; see " + log,
                () -> {
                    if (!process.isAlive()) {
                        throw new IllegalStateException(name + " ended:\n" + Files.readString(log));
                    }
                    try {
                        session = DriverManager.getConnection(url());
                        return true;
                    } catch (SQLException notYet) {
                        return false;
                    }
                });
    }

    public final String port() {
        return port;
    }

    /** Returns the JDBC URL, which names the user. There is no password. */
    public abstract String url();

    /** Returns the settings by which a Debezium connector finds this server. */
    abstract Map<String, String> connectorSettings(String connector);

    /** Runs statements, each of which commits unless it stands between BEGIN and COMMIT. */
    public final synchronized void sql(String... statements) {
        for (String text : statements) {
            try (Statement statement = session.createStatement()) {
                statement.setEscapeProcessing(false);
                statement.execute(text);
            } catch (SQLException e) {
                throw new IllegalStateException("The database failed on " + text, e);
            }
        }
    }

    /** Returns a query's rows, with each value as the server prints it. */
    public final synchronized List<List<String>> query(String text) {
        try (Statement statement = session.createStatement();
                ResultSet result = statement.executeQuery(text)) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException("The database failed on " + text, e);
        }
    }

    @Override
    public void close() throws Exception {
        process.destroyForcibly().waitFor();
    }
}
