package io.deltaj.e2e.harness;

import com.sun.security.auth.module.UnixSystem;

import org.apache.flink.util.FileUtils;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** PostgreSQL with logical replication. Its user and its database are named {@code postgres}. */
public final class Postgres extends DatabaseServer {
    private static final boolean ROOT = new UnixSystem().getUid() == 0;
    private static final int NOBODY = 65534;

    /** Not in the test's folder, which only the test's user may enter. */
    private final Path data = Files.createTempDirectory("postgres");

    public Postgres() throws Exception {
        if (ROOT) {
            Files.setAttribute(data, "unix:uid", NOBODY);
        }
        Programs.run(
                "initdb",
                program("initdb", "-Atrust", "-Upostgres", "-EUTF8", "--no-locale", "--no-sync"));
        start(
                "postgres",
                program(
                        "postgres",
                        "--listen_addresses=127.0.0.1",
                        "--port=" + port(),
                        "--unix_socket_directories=",
                        "--wal_level=logical",
                        "--fsync=off"));
    }

    /** PostgreSQL's programs refuse to run as root. */
    private ProcessBuilder program(String name, String... args) throws Exception {
        List<String> command = new ArrayList<>();
        if (ROOT) {
            command.addAll(
                    List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        command.add(Programs.tool("databases/bin/" + name).toRealPath().toString());
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).directory(data.toFile());
        builder.environment().put("PGDATA", data.toString());
        return builder;
    }

    @Override
    public String url() {
        return "jdbc:postgresql://127.0.0.1:" + port() + "/postgres?user=postgres";
    }

    @Override
    Map<String, String> connectorSettings(String connector) {
        return Map.of(
                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                "database.user", "postgres",
                "database.dbname", "postgres",
                "plugin.name", "pgoutput",
                "slot.name", connector,
                "publication.name", connector);
    }

    @Override
    public void close() throws Exception {
        // A killed server would leave its shared memory behind.
        Programs.run("pg_ctl", program("pg_ctl", "stop", "--mode=immediate"));
        super.close();
        FileUtils.deleteDirectory(data.toFile());
    }
}
