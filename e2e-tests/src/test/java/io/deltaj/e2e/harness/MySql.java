package io.deltaj.e2e.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** MySQL with a row binlog, in the time zone UTC. Its user is {@code root}. */
public final class MySql extends DatabaseServer {
    private final Path folder;

    public MySql(Path folder) throws Exception {
        this.folder = folder;
        Programs.run("mysql-initialize", mysqld("--initialize-insecure"));
        start(
                "mysql",
                mysqld(
                        "--bind-address=127.0.0.1",
                        "--port=" + port(),
                        "--socket=socket",
                        "--mysqlx=OFF",
                        "--default-time-zone=+00:00"));
    }

    private ProcessBuilder mysqld(String... args) {
        List<String> command =
                new ArrayList<>(
                        List.of(
                                Programs.tool("databases/bin/mysqld").toString(),
                                "--no-defaults",
                                "--user=" + System.getProperty("user.name"),
                                "--datadir=" + folder.resolve("mysql"),
                                "--character-set-server=utf8mb4",
                                "--collation-server=utf8mb4_0900_ai_ci",
                                "--performance-schema=OFF",
                                "--innodb-doublewrite=OFF",
                                "--innodb-flush-method=nosync",
                                "--innodb-redo-log-capacity=32M",
                                "--sync-binlog=0"));
        command.addAll(List.of(args));
        return new ProcessBuilder(command);
    }

    @Override
    public String url() {
        return "jdbc:mysql://127.0.0.1:" + port() + "/?user=root";
    }

    @Override
    Map<String, String> connectorSettings(String connector) {
        return Map.of(
                "connector.class", "io.debezium.connector.mysql.MySqlConnector",
                "database.user", "root",
                "database.server.id", String.valueOf(2 + Math.floorMod(connector.hashCode(), 9999)),
                "schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory",
                "schema.history.internal.file.filename",
                        folder.resolve(connector + ".history").toString());
    }
}
