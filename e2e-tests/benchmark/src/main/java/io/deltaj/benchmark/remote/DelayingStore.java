package io.deltaj.benchmark.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Serves a folder on loopback with as much of S3 as scans and small commits need, and delays each
 * answer.
 */
public final class DelayingStore {
    private static final Pattern KEY = Pattern.compile("<Key>([^<]*)</Key>");
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d*)-(\\d+)");

    private static final OperatingSystemMXBean OS =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    private final Path buckets;
    private final int delayMillis;
    private final HttpServer server;
    private final List<Moment> dataRequests = Collections.synchronizedList(new ArrayList<>());

    private record Moment(long nanos, long cpuNanos) {}

    public DelayingStore(Path buckets, int delayMillis) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        this.buckets = buckets;
        this.delayMillis = delayMillis;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/", this::answer);
        server.start();
    }

    /** Returns the options that reach this store. */
    public Map<String, String> settings() {
        return Map.of(
                "s3.endpoint",
                "http://127.0.0.1:" + server.getAddress().getPort(),
                "s3.region",
                "us-east-1",
                "s3.path-style-access",
                "true",
                "s3.access-key",
                "any",
                "s3.secret-key",
                "any");
    }

    /** Returns the same for a {@code WITH} clause. */
    String options() {
        return settings().entrySet().stream()
                .map(option -> "'%s' = '%s'".formatted(option.getKey(), option.getValue()))
                .collect(Collectors.joining(", "));
    }

    /** Returns the cores that were busy from the first to the last request for a data file. */
    double takeCoresBusyWhileReading() {
        Moment first = Collections.min(dataRequests, Comparator.comparing(Moment::nanos));
        Moment last = Collections.max(dataRequests, Comparator.comparing(Moment::nanos));
        dataRequests.clear();
        return (double) (last.cpuNanos() - first.cpuNanos()) / (last.nanos() - first.nanos());
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!exchange.getRequestURI().toString().contains("_delta_log")) {
                dataRequests.add(new Moment(System.nanoTime(), OS.getProcessCpuTime()));
            }
            Thread.sleep(delayMillis);
            byte[] body = exchange.getRequestBody().readAllBytes();
            Path path = buckets.resolve(exchange.getRequestURI().getPath().substring(1));
            Map<String, String> query = queryOf(exchange);
            if (query.containsKey("prefix")) {
                send(exchange, 200, list(path, query).getBytes(UTF_8));
            } else if (query.containsKey("delete")) {
                for (Matcher key = KEY.matcher(new String(body, UTF_8)); key.find(); ) {
                    Files.deleteIfExists(path.resolve(key.group(1)));
                }
                send(exchange, 200, "<DeleteResult/>".getBytes(UTF_8));
            } else if (exchange.getRequestMethod().equals("DELETE")) {
                Files.deleteIfExists(path);
                exchange.sendResponseHeaders(204, -1);
            } else if (exchange.getRequestMethod().equals("PUT")) {
                put(exchange, path, body);
            } else if (Files.isRegularFile(path)) {
                get(exchange, path);
            } else {
                send(exchange, 404, "<Error><Code>NoSuchKey</Code></Error>".getBytes(UTF_8));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static Map<String, String> queryOf(HttpExchange exchange) {
        Map<String, String> query = new HashMap<>();
        for (String pair : String.valueOf(exchange.getRequestURI().getRawQuery()).split("&", -1)) {
            String[] parts = pair.split("=", 2);
            query.put(parts[0], parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8));
        }
        return query;
    }

    /** Lists a folder in one page. The folder itself stands for its marker object. */
    private static String list(Path bucket, Map<String, String> query) throws IOException {
        String prefix = query.getOrDefault("prefix", "");
        Map<String, Path> entries = new TreeMap<>();
        if (Files.isDirectory(bucket.resolve(prefix))) {
            entries.put(prefix, bucket.resolve(prefix));
            try (Stream<Path> files = Files.list(bucket.resolve(prefix))) {
                files.forEach(
                        file ->
                                entries.put(
                                        bucket.relativize(file)
                                                + (Files.isDirectory(file) ? "/" : ""),
                                        file));
            }
        }
        StringBuilder xml = new StringBuilder("<ListBucketResult><IsTruncated>false</IsTruncated>");
        for (Map.Entry<String, Path> entry : entries.entrySet()) {
            String key = entry.getKey();
            File file = entry.getValue().toFile();
            if (key.compareTo(query.getOrDefault("start-after", "")) > 0) {
                xml.append(
                        key.endsWith("/") && !key.equals(prefix)
                                ? "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>"
                                        .formatted(key)
                                : "<Contents><Key>%s</Key><Size>%s</Size><LastModified>%s</LastModified></Contents>"
                                        .formatted(
                                                key,
                                                file.length(),
                                                Instant.ofEpochMilli(file.lastModified())));
            }
        }
        return xml + "</ListBucketResult>";
    }

    private void put(HttpExchange exchange, Path file, byte[] body) throws IOException {
        if (exchange.getRequestURI().getPath().endsWith("/")) {
            Files.createDirectories(file);
            exchange.sendResponseHeaders(200, -1);
            return;
        }
        Files.createDirectories(file.getParent());
        Path upload = Files.write(buckets.resolve("upload-" + UUID.randomUUID()), body);
        try {
            if (exchange.getRequestHeaders().containsKey("If-None-Match")) {
                Files.createLink(file, upload);
            } else {
                Files.move(upload, file, StandardCopyOption.ATOMIC_MOVE);
            }
            exchange.sendResponseHeaders(200, -1);
        } catch (FileAlreadyExistsException e) {
            send(exchange, 412, "<Error><Code>PreconditionFailed</Code></Error>".getBytes(UTF_8));
        } finally {
            Files.deleteIfExists(upload);
        }
    }

    private static void get(HttpExchange exchange, Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        var modified = Files.getLastModifiedTime(file).toInstant().atOffset(ZoneOffset.UTC);
        exchange.getResponseHeaders()
                .set("Last-Modified", DateTimeFormatter.RFC_1123_DATE_TIME.format(modified));
        Matcher range =
                RANGE.matcher(String.valueOf(exchange.getRequestHeaders().getFirst("Range")));
        if (!range.matches()) {
            send(exchange, 200, bytes);
            return;
        }
        boolean suffix = range.group(1).isEmpty();
        int last = Integer.parseInt(range.group(2));
        int from = suffix ? Math.max(0, bytes.length - last) : Integer.parseInt(range.group(1));
        int to = suffix ? bytes.length : Math.min(bytes.length, last + 1);
        exchange.getResponseHeaders()
                .set("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + bytes.length);
        send(exchange, 206, Arrays.copyOfRange(bytes, from, to));
    }

    private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.getResponseHeaders().set("Content-Length", String.valueOf(body.length));
            exchange.sendResponseHeaders(status, -1);
        } else {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
