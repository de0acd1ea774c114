package io.deltaj.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;
import io.deltaj.testing.HiveSiteFile;

import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A Hive Metastore 4.0.0 on loopback, whose database is in memory. */
public final class HiveServer implements AutoCloseable {
    private static HiveServer shared;

    private final int port = Integer.parseInt(Programs.freePort());
    private final Path log = Programs.newLog("metastore");
    private final Path warehouse;
    private final Process process;

    /** Calls the server as another client would. */
    public interface Calls<T> {
        T make(ThriftHiveMetastore.Client client) throws Exception;
    }

    /** Like {@link Calls}, without a result. */
    public interface Command {
        void send(ThriftHiveMetastore.Client client) throws TException;
    }

    /**
     * Starts a server without waiting for it.
     *
     * @param folder is on the server's class path, so it may hold a {@code core-site.xml}
     */
    public HiveServer(Path folder, Map<String, ?> settings, String... javaOptions)
            throws Exception {
        warehouse = folder.resolve("warehouse");
        Map<String, Object> site = new HashMap<>(settings);
        site.put("metastore.thrift.bind.host", "127.0.0.1");
        site.put("metastore.warehouse.dir", "file:" + warehouse);
        site.put("javax.jdo.option.ConnectionURL", HiveServerMain.DATABASE);
        site.put("datanucleus.schema.autoCreateAll", true);
        site.put("metastore.schema.verification", false);
        site.put("metastore.try.direct.sql", false);
        site.put("metastore.housekeeping.threads.on", false);
        // The defaults of these two are classes of Hive's query engine.
        String hive = "org.apache.hadoop.hive.metastore.";
        site.put("metastore.expression.proxy", hive + "DefaultPartitionExpressionProxy");
        site.put("metastore.task.threads.always", hive + "events.EventCleanerTask");
        HiveSiteFile.write(folder, site);

        Path logging = Path.of("src/test/resources/log4j2-test.properties").toAbsolutePath();
        List<String> options = new ArrayList<>(List.of(javaOptions));
        options.addAll(
                List.of(
                        "-Xmx512m",
                        "-Dderby.locks.deadlockTimeout=1",
                        "-Dlog4j.configurationFile=" + logging,
                        "--add-opens=java.base/java.net=ALL-UNNAMED"));
        Path main = Path.of(getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
        Path lib = Path.of("metastore/target/lib").toAbsolutePath();
        List<String> command =
                Programs.java(
                        options,
                        folder + ":" + main + ":" + lib + "/*",
                        HiveServerMain.class.getName());
        command.addAll(List.of("-p", String.valueOf(port)));
        process =
                Programs.start(
                        new ProcessBuilder(command)
                                .directory(folder.toFile())
                                .redirectErrorStream(true)
                                .redirectOutput(log.toFile()));
    }

    /** Returns the server that the tests of a JVM share. Each test makes its own databases. */
    public static synchronized HiveServer shared() {
        if (shared == null) {
            try {
                Path folder = Files.createTempDirectory(Path.of("target"), "metastore");
                shared = new HiveServer(folder.toAbsolutePath(), Map.of());
            } catch (Exception e) {
                throw new IllegalStateException("Cannot start the metastore", e);
            }
            shared.awaitStart();
        }
        return shared;
    }

    public void awaitStart() {
        Await.until("the metastore listens", this::listens);
    }

    private boolean listens() throws IOException {
        assertThat(process.isAlive()).as("The metastore runs; see " + log).isTrue();
        try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return probe.isConnected();
        } catch (ConnectException notYet) {
            return false;
        }
    }

    public int port() {
        return port;
    }

    public String uri() {
        return "thrift://127.0.0.1:" + port;
    }

    public Path warehouse() {
        return warehouse;
    }

    public Map<String, String> catalogOptions() {
        return Map.of("metastore", "hive", "uri", uri());
    }

    public <T> T call(Calls<T> calls) throws Exception {
        try (TSocket socket = new TSocket("127.0.0.1", port)) {
            socket.open();
            return calls.make(new ThriftHiveMetastore.Client(new TBinaryProtocol(socket)));
        }
    }

    public void run(Command command) throws Exception {
        call(
                client -> {
                    command.send(client);
                    return null;
                });
    }

    public Table entry(String database, String table) throws Exception {
        return call(
                client -> client.get_table_req(new GetTableRequest(database, table)).getTable());
    }

    /** Returns an entry's columns, such as {@code id int}. */
    public List<String> columns(String database, String table) throws Exception {
        List<FieldSchema> columns = entry(database, table).getSd().getCols();
        return columns.stream().map(column -> column.getName() + " " + column.getType()).toList();
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
