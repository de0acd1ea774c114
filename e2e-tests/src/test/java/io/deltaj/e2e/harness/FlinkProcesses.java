package io.deltaj.e2e.harness;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;

import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.testing.Await;

import org.apache.flink.configuration.MemorySize;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A JobManager and a TaskManager as processes on loopback, with no Hadoop unless a test adds it.
 */
public final class FlinkProcesses implements AutoCloseable {
    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static final String SETTINGS =
            """
            jobmanager.rpc.address: 127.0.0.1
            jobmanager.bind-host: 127.0.0.1
            taskmanager.host: 127.0.0.1
            taskmanager.bind-host: 127.0.0.1
            rest.address: 127.0.0.1
            rest.bind-address: 127.0.0.1
            execution.target: remote
            parallelism.default: 2
            heartbeat.interval: 1s
            cluster.registration.error-delay: 500ms
            pekko.ask.timeout: 60s
            restart-strategy.type: none
            taskmanager.numberOfTaskSlots: 4
            taskmanager.cpu.cores: 2
            taskmanager.memory.framework.heap.size: 128m
            taskmanager.memory.task.heap.size: 896m
            taskmanager.memory.framework.off-heap.size: 128m
            taskmanager.memory.task.off-heap.size: 0m
            taskmanager.memory.managed.size: 512m
            taskmanager.memory.network.min: 128m
            taskmanager.memory.network.max: 128m
            taskmanager.memory.jvm-metaspace.size: 256m
            taskmanager.memory.jvm-overhead.min: 192m
            taskmanager.memory.jvm-overhead.max: 192m
            """;
    private static final String LOGGING =
            """
            rootLogger.level = INFO
            rootLogger.appenderRef.out.ref = Out
            appender.out.type = Console
            appender.out.name = Out
            appender.out.target = SYSTEM_ERR
            appender.out.layout.type = PatternLayout
            appender.out.layout.pattern = %d{HH:mm:ss.SSS} %-5p %c{1} - %m%n
            """;

    private final Path home;
    private final Path jobJar;
    private final Map<String, String> settings = new TreeMap<>();
    private Process jobManager;
    private Process taskManager;

    /** Starts the deployment that the suite runs on. */
    public FlinkProcesses(Path folder) throws Exception {
        this(folder, Deployment.chosen(), Map.of());
    }

    /**
     * Starts a JobManager with a heap of 512 MB and a TaskManager with, by default, one of 1 GB.
     *
     * @param extraJars folders of jars to add to {@code lib/}
     */
    public FlinkProcesses(
            Path folder,
            Deployment deployment,
            Map<String, String> configuration,
            Path... extraJars)
            throws Exception {
        home = Files.createDirectories(folder.resolve("flink"));
        Path lib = Files.createDirectory(home.resolve("lib"));
        jobJar = deployment.jobJar(home);
        for (Path entry : Stream.concat(deployment.lib().stream(), Stream.of(extraJars)).toList()) {
            try (Stream<Path> files = Files.walk(entry)) {
                for (Path jar : files.filter(Files::isRegularFile).toList()) {
                    Files.createSymbolicLink(lib.resolve(jar.getFileName()), jar.toRealPath());
                }
            }
        }
        Files.writeString(home.resolve("log4j2.properties"), LOGGING);
        SETTINGS.lines()
                .map(line -> line.split(": "))
                .forEach(pair -> settings.put(pair[0], pair[1]));
        settings.put("rest.port", Programs.freePort());
        settings.put("jobmanager.rpc.port", Programs.freePort());
        settings.put("io.tmp.dirs", Files.createDirectory(home.resolve("tmp")).toString());
        settings.put("execution.checkpointing.dir", home.resolve("checkpoints").toUri().toString());
        settings.putAll(configuration);
        start();
    }

    private void start() throws IOException {
        jobManager =
                daemon(
                        "jobmanager",
                        List.of("-Xmx512m"),
                        "entrypoint.StandaloneSessionClusterEntrypoint");
        startTaskManager();
        Await.until("the cluster is up", this::hasSlots);
    }

    /**
     * Ends the JobManager with SIGKILL, and the TaskManager after it, and starts an empty cluster.
     */
    public void killJobManager() throws Exception {
        jobManager.destroyForcibly().waitFor();
        taskManager.destroyForcibly().waitFor();
        start();
    }

    public long taskManagerPid() {
        return taskManager.pid();
    }

    public Path temporaryFolder() {
        return home.resolve("tmp");
    }

    private boolean hasSlots() throws Exception {
        try {
            return get("/overview").path("slots-total").asInt() > 0;
        } catch (ConnectException notListeningYet) {
            return false;
        }
    }

    private void startTaskManager() throws IOException {
        taskManager =
                daemon(
                        "taskmanager",
                        List.of(
                                "-Xmx"
                                        + MemorySize.parse(
                                                        settings.get(
                                                                "taskmanager.memory.task.heap.size"))
                                                .add(
                                                        MemorySize.parse(
                                                                settings.get(
                                                                        "taskmanager.memory.framework.heap.size")))
                                                .getBytes(),
                                "-XX:SoftRefLRUPolicyMSPerMB=0",
                                "-XX:MaxDirectMemorySize=256m"),
                        "taskexecutor.TaskManagerRunner");
    }

    /** Ends the TaskManager with SIGKILL and starts another. */
    public void killTaskManager() throws Exception {
        taskManager.destroyForcibly().waitFor();
        startTaskManager();
    }

    /** Runs a class of the jobs' jar, and returns the ids of the jobs that it submitted. */
    public List<String> submit(Class<?> main, Map<String, String> jobSettings, String... args)
            throws Exception {
        return linesAfter(
                "Job has been submitted with JobID ", run(jobJar, main, jobSettings, args));
    }

    /** Runs a class of another jar, and returns what it printed. */
    public List<String> run(Path jar, Class<?> main, String... args) throws Exception {
        return run(jar, main, Map.of(), args);
    }

    /** Runs statements to their end, and returns the rows of those that are queries. */
    public List<String> sql(String... statements) throws Exception {
        return linesAfter(
                "Row ", run(jobJar, SqlJob.class, Map.of("table.dml-sync", "true"), statements));
    }

    /** Does what {@code flink run} does. */
    private List<String> run(
            Path jar, Class<?> main, Map<String, String> jobSettings, String... args)
            throws Exception {
        List<String> all = new ArrayList<>(List.of("run", "-c", main.getName(), jar.toString()));
        all.addAll(List.of(args));
        return runClient(List.of(), "org.apache.flink.client.cli.CliFrontend", jobSettings, all);
    }

    /** Runs a program with {@code lib/} and then more jars on its class path. */
    public List<String> runClient(
            List<Path> jars, String main, Map<String, String> jobSettings, List<String> args)
            throws Exception {
        Map<String, String> all = new TreeMap<>(settings);
        all.putAll(jobSettings);
        StringBuilder classPath = new StringBuilder(home + "/lib/*");
        jars.forEach(jar -> classPath.append(':').append(jar));
        List<String> command =
                Programs.java(withJavaOptions(List.of()), classPath.toString(), main);
        command.addAll(args);
        ProcessBuilder client = new ProcessBuilder(command);
        client.environment().put("FLINK_CONF_DIR", configure(all).toString());
        client.environment().put("FLINK_LIB_DIR", home.resolve("lib").toString());
        return Programs.run("client", client);
    }

    private static List<String> linesAfter(String prefix, List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()))
                .toList();
    }

    /** Returns a job's state, such as RUNNING, and fails with the job's error if it has failed. */
    public String state(String job) throws Exception {
        String state = get("/jobs/" + job + "/status").path("status").asText();
        if (state.equals("FAILED")) {
            throw new IllegalStateException(
                    get("/jobs/" + job + "/exceptions")
                            .at("/exceptionHistory/entries/0/stacktrace")
                            .asText());
        }
        return state;
    }

    /** Returns how many of a job's checkpoints were {@code completed} or {@code restored}. */
    public int checkpoints(String job, String kind) throws Exception {
        return get("/jobs/" + job + "/checkpoints").path("counts").path(kind).asInt();
    }

    public Path checkpointFolder(String job) {
        return home.resolve("checkpoints").resolve(job);
    }

    /** Stops a job at a savepoint and returns its path, trying again after a failover. */
    public String stop(String job) {
        String[] location = new String[1];
        Await.until(
                "the job stops at a savepoint",
                () -> {
                    if (!state(job).equals("RUNNING")) {
                        return false;
                    }
                    String target =
                            "{\"targetDirectory\":\"" + home.resolve("savepoints").toUri() + "\"}";
                    String operation =
                            "/jobs/"
                                    + job
                                    + "/savepoints/"
                                    + send("POST", "/jobs/" + job + "/stop", target)
                                            .path("request-id")
                                            .asText();
                    Await.until(
                            "the savepoint has ended",
                            () ->
                                    get(operation).has("operation")
                                            && !get(operation).get("operation").isNull());
                    location[0] = get(operation).at("/operation/location").textValue();
                    return location[0] != null;
                });
        return location[0];
    }

    public void cancel(String job) throws Exception {
        send("PATCH", "/jobs/" + job, "");
        Await.until("the job is cancelled", () -> state(job).equals("CANCELED"));
    }

    public JsonNode get(String resource) throws Exception {
        return send("GET", resource, "");
    }

    private JsonNode send(String method, String resource, String body) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + settings.get("rest.port") + resource);
        HttpRequest request =
                HttpRequest.newBuilder(uri)
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build();
        return new ObjectMapper()
                .readTree(HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }

    /** Adds the options that Flink's start scripts would take from the configuration. */
    private List<String> withJavaOptions(List<String> options) {
        List<String> all = new ArrayList<>(options);
        if (settings.containsKey("env.java.opts.all")) {
            all.addAll(List.of(settings.get("env.java.opts.all").split(" ")));
        }
        return all;
    }

    private Process daemon(String name, List<String> memory, String mainClass) throws IOException {
        List<String> options = withJavaOptions(memory);
        options.add("-XX:+ExitOnOutOfMemoryError");
        options.add("-Dlog4j.configurationFile=" + home.resolve("log4j2.properties"));
        List<String> command =
                Programs.java(options, home + "/lib/*", "org.apache.flink.runtime." + mainClass);
        String configuration = configure(settings).toString();
        command.addAll(List.of("--configDir", configuration));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("FLINK_CONF_DIR", configuration);
        return Programs.start(
                builder.redirectErrorStream(true).redirectOutput(Programs.newLog(name).toFile()));
    }

    private Path configure(Map<String, String> values) throws IOException {
        Path folder = Files.createTempDirectory(home, "conf");
        Files.write(
                folder.resolve("config.yaml"),
                values.entrySet().stream().map(e -> e.getKey() + ": " + e.getValue()).toList());
        return folder;
    }

    @Override
    public void close() throws InterruptedException, IOException {
        taskManager.destroyForcibly().waitFor();
        jobManager.destroyForcibly().waitFor();
        // JUnit would warn about each of these links.
        try (Stream<Path> links = Files.list(home.resolve("lib"))) {
            for (Path link : links.toList()) {
                Files.delete(link);
            }
        }
    }
}
