package io.deltaj.e2e.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Minio;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultProxy;
import io.deltaj.testing.LoopbackServer;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

class MinioIT extends RemoteStoreContract {
    private static final int COMMITS = 25;
    private static Minio minio;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        minio = new Minio(folder);
    }

    @AfterAll
    static void stop() throws Exception {
        minio.close();
    }

    @Override
    String uri() {
        return "s3a://lake";
    }

    @Override
    Map<String, String> options() {
        return Minio.options(minio.port());
    }

    @Test
    void twoProcessesNeverGetTheSameVersion(@TempDir Path unused) throws Exception {
        session(unused).run("CREATE TABLE remote.`default`.t (id INT)");
        List<Callable<List<String>>> racers = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            List<String> command =
                    Programs.java(
                            List.of(),
                            System.getProperty("java.class.path"),
                            Racer.class.getName());
            command.addAll(
                    List.of(
                            root().child("default.db/t").toString(),
                            String.valueOf(minio.port()),
                            name));
            racers.add(() -> Programs.run("racer", new ProcessBuilder(command)));
        }

        List<Long> versions = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<List<String>> racer : threads.invokeAll(racers)) {
            racer.get().forEach(line -> versions.add(Long.valueOf(line)));
        }
        threads.shutdown();

        assertThat(versions)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(1, 2 * COMMITS).boxed().toList());
    }

    @ParameterizedTest
    @CsvSource({"s3, '', AES256", "kms, " + Minio.KMS_KEY + ", aws:kms"})
    void filesAreEncryptedUnderAnAssumedRole(String type, String key, String algorithm)
            throws Exception {
        Location file = root().child("secret");
        byte[] content = new byte[17_000_000];
        new Random(1).nextBytes(content);
        try (FaultProxy proxy = new FaultProxy("http://127.0.0.1:" + minio.port())) {
            List<String> storedAs = new CopyOnWriteArrayList<>();
            proxy.filter =
                    (request, store) -> {
                        LoopbackServer.Reply reply = store.get();
                        if (request.isRead()) {
                            storedAs.add(reply.headers().get("x-amz-server-side-encryption"));
                        }
                        return reply;
                    };
            Map<String, String> options = new HashMap<>(options());
            options.put("s3.endpoint", proxy.endpoint());
            options.put("s3.assume-role.arn", "arn:aws:iam::123456789012:role/lake");
            options.put("s3.sse.type", type);
            options.put("s3.sse.key", key);
            Storage storage = Storage.of(options);

            storage.put(file, content);
            storage.putIfAbsent(root().child("commit"), new byte[] {1});

            assertThat(Arrays.mismatch(storage.readAll(file), content)).isEqualTo(-1);
            assertThat(storage.readAll(root().child("commit"))).containsExactly(1);
            assertThat(storedAs).containsExactly(algorithm, algorithm);
            assertThat(proxy.takeRequests())
                    .filteredOn(request -> !request.headers().containsKey("X-amz-security-token"))
                    .singleElement()
                    .matches(request -> request.mentions("/sts/"));
        }
    }

    /** Commits as fast as it can, once the other racer has begun, and prints its versions. */
    static final class Racer {
        public static void main(String[] args) {
            DeltaLog log = DeltaLog.open(args[0], Minio.options(Integer.parseInt(args[1])));
            for (int i = 0; i < COMMITS; i++) {
                System.out.println(
                        log.startTransaction()
                                .commit(
                                        List.of(new SetTransaction(args[2], i, null)),
                                        Operation.of("RACE"))
                                .getVersion());
                Await.until(
                        "both have begun",
                        () ->
                                log.update().txnVersion("a").isPresent()
                                        && log.update().txnVersion("b").isPresent());
            }
        }
    }
}
