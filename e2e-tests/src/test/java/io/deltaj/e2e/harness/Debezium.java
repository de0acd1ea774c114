package io.deltaj.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;

import io.deltaj.testing.Await;

import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A standalone Kafka Connect worker on loopback, with Debezium's connectors and JsonConverter. */
public final class Debezium implements AutoCloseable {
    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

    private final String address = "http://127.0.0.1:" + Programs.freePort();
    private final Path log = Programs.newLog("debezium");
    private final Process process;

    public Debezium(Path folder, Kafka kafka) throws Exception {
        Path settings = folder.resolve("connect.properties");
        Files.write(
                settings,
                List.of(
                        "bootstrap.servers=" + kafka.address(),
                        "listeners=" + address,
                        "key.converter=" + CONVERTER,
                        "value.converter=" + CONVERTER,
                        "plugin.discovery=service_load",
                        "offset.storage.file.filename=" + folder.resolve("connect.offsets")));
        List<String> command =
                Programs.java(
                        List.of("-Xmx1g", "-Dlog4j2.level=INFO"),
                        "debezium/target/lib/*",
                        "org.apache.kafka.connect.cli.ConnectStandalone");
        command.add(settings.toString());
        process =
                Programs.start(
                        new ProcessBuilder(command)
                                .redirectErrorStream(true)
                                .redirectOutput(log.toFile()));
        Await.until("Kafka Connect answers; see " + log, this::answers);
    }

    private boolean answers() throws Exception {
        assertRuns();
        try {
            return send(request("/health")).statusCode() == 200;
        } catch (ConnectException notListeningYet) {
            return false;
        }
    }

    private void assertRuns() throws Exception {
        if (!process.isAlive()) {
            throw new IllegalStateException("Kafka Connect ended:\n" + Files.readString(log));
        }
    }

    /**
     * Starts a connector that takes a snapshot and then follows the server's log, truncates
     * included. Its topics begin with its name, and by default have one partition.
     */
    public void capture(String name, DatabaseServer server, Map<String, String> more)
            throws Exception {
        Map<String, String> settings = new HashMap<>(server.connectorSettings(name));
        settings.put("database.hostname", "127.0.0.1");
        settings.put("database.port", server.port());
        settings.put("topic.prefix", name);
        settings.put("skipped.operations", "none");
        settings.put("poll.interval.ms", "100");
        settings.put("topic.creation.default.partitions", "1");
        settings.put("topic.creation.default.replication.factor", "1");
        settings.putAll(more);
        HttpResponse<String> reply =
                send(
                        request("/connectors/" + name + "/config")
                                .PUT(
                                        HttpRequest.BodyPublishers.ofByteArray(
                                                JSON.writeValueAsBytes(settings))));
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(201);
    }

    /** Fails with the error of a connector that has failed. */
    public void checkConnectors() throws Exception {
        assertRuns();
        JsonNode trace =
                JSON.readTree(send(request("/connectors?expand=status")).body()).findValue("trace");
        if (trace != null) {
            throw new IllegalStateException("Debezium failed: " + trace.asText());
        }
    }

    private HttpRequest.Builder request(String resource) {
        return HttpRequest.newBuilder(URI.create(address + resource))
                .header("Content-Type", "application/json");
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
