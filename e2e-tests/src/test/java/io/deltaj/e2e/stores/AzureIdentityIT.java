package io.deltaj.e2e.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Azurite;
import io.deltaj.e2e.harness.FakeEntra;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.testing.Await;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Signs in from the bundle, in a process whose environment names only servers on loopback. */
class AzureIdentityIT {
    private static final String HADOOP = "hadoop.fs.azure.account.";
    private static final String OAUTH =
            HADOOP
                    + "auth.type=OAuth "
                    + HADOOP
                    + "oauth.provider.type=org.apache.hadoop.fs.azurebfs.oauth2.";

    @Test
    void everyKindOfIdentityWritesAndLeavesNoClassLoaded(@TempDir Path folder) throws Exception {
        try (FakeEntra entra = new FakeEntra(folder);
                Azurite azurite = new Azurite(folder, entra)) {
            String authority = entra.authority();
            String principal =
                    "azure.authority-host=%s azure.tenant-id=acme azure.client-id=%s azure.client-secret=%s";
            Path token = Files.writeString(folder.resolve("token"), FakeEntra.SECRET);
            String oauth2 = ' ' + HADOOP + "oauth2.";

            List<String> results =
                    run(
                            entra,
                            azurite,
                            principal.formatted(authority, "app", FakeEntra.SECRET),
                            principal.formatted(authority, "stale", FakeEntra.SECRET),
                            principal.formatted(authority, "patient", FakeEntra.SECRET),
                            "azure.account=test",
                            String.join(
                                    oauth2,
                                    OAUTH + "ClientCredsTokenProvider",
                                    "client.endpoint=" + authority + "/acme/oauth2/token",
                                    "client.id=hadoop",
                                    "client.secret=" + FakeEntra.SECRET),
                            String.join(
                                    oauth2,
                                    OAUTH + "WorkloadIdentityTokenProvider",
                                    "msi.authority=" + authority + '/',
                                    "msi.tenant=acme",
                                    "client.id=pod",
                                    "token.file=" + token),
                            String.join(oauth2, OAUTH + "MsiTokenProvider", "client.id=vm"),
                            principal.formatted(authority, "typo", "hush-typo"));

            assertThat(results.subList(0, 7)).containsOnly("written");
            assertThat(results.get(7))
                    .contains(
                            "Azure Storage",
                            "az://lake/t",
                            "AADSTS7000215",
                            "service principal typo")
                    .doesNotContain("hush");
            assertThat(results.get(8)).isEqualTo("unloaded");
            assertThat(String.join(" ", entra.clients()))
                    .isEqualTo(
                            "app stale stale patient patient environment hadoop pod vm typo typo");
        }
    }

    private static List<String> run(FakeEntra entra, Azurite azurite, String... signIns)
            throws Exception {
        List<String> command =
                Programs.java(
                        List.of(
                                "-XX:SoftRefLRUPolicyMSPerMB=0",
                                "-Djavax.net.ssl.trustStore=" + entra.keyStore(),
                                "-Djavax.net.ssl.trustStorePassword="
                                        + FakeEntra.KEY_STORE_PASSWORD),
                        System.getProperty("java.class.path"),
                        Job.class.getName());
        command.add(Programs.bundle().toString());
        for (String signIn : signIns) {
            command.add("azure.endpoint=" + azurite.endpoint() + "/test " + signIn);
        }
        ProcessBuilder job = new ProcessBuilder(command);
        job.environment().clear();
        job.environment()
                .putAll(
                        Map.of(
                                "AZURE_TOKEN_CREDENTIALS",
                                "EnvironmentCredential",
                                "AZURE_AUTHORITY_HOST",
                                entra.authority(),
                                "AZURE_TENANT_ID",
                                "acme",
                                "AZURE_CLIENT_ID",
                                "environment",
                                "AZURE_CLIENT_SECRET",
                                FakeEntra.SECRET,
                                "AZURE_POD_IDENTITY_AUTHORITY_HOST",
                                entra.authority(),
                                "IDENTITY_ENDPOINT",
                                entra.authority() + "/managed",
                                "IDENTITY_HEADER",
                                FakeEntra.SECRET));
        return Programs.run("azure-identity", job);
    }

    /** Loads the bundle as a job's jar, and prints a line for each set of options. */
    static final class Job {
        public static void main(String[] args) throws Exception {
            WeakReference<ClassLoader> bundle = run(args);
            displaceTheLastRecord();
            Await.until(
                    "the bundle is unloaded",
                    () -> {
                        System.gc();
                        return bundle.get() == null;
                    });
            System.out.println("unloaded");
        }

        /** Java 17 holds on to the last record type whose methods it linked, until the next. */
        private static void displaceTheLastRecord() {
            record Next(String text) {}
            Next next = new Next("");
            assertThat(Set.of(next, new Next(next.toString()), new Next("a")))
                    .contains(new Next(""));
        }

        private static WeakReference<ClassLoader> run(String[] args) throws Exception {
            URL[] jars = {
                Path.of(args[0]).toUri().toURL(),
                Logger.class.getProtectionDomain().getCodeSource().getLocation()
            };
            try (var bundle = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader())) {
                Thread task =
                        new Thread(
                                () ->
                                        Stream.of(args)
                                                .skip(1)
                                                .map(options -> write(bundle, options))
                                                .forEach(System.out::println));
                task.setContextClassLoader(bundle);
                task.start();
                task.join();
                return new WeakReference<>(bundle);
            }
        }

        private static String write(ClassLoader bundle, String text) {
            Map<String, String> options =
                    Stream.of(text.split(" "))
                            .map(pair -> pair.split("=", 2))
                            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
            try {
                Class<?> type = bundle.loadClass("io.deltaj.storage.Storage");
                Class<?> location = bundle.loadClass("io.deltaj.storage.Location");
                Object storage = type.getMethod("of", Map.class).invoke(null, options);
                Object file = location.getMethod("parse", String.class).invoke(null, "az://lake/t");
                type.getMethod("put", location, byte[].class).invoke(storage, file, new byte[1]);
                type.getMethod("readAll", location).invoke(storage, file);
                type.getMethod("list", location, String.class).invoke(storage, file, "");
                return "written";
            } catch (ReflectiveOperationException e) {
                StringWriter trace = new StringWriter();
                e.printStackTrace(new PrintWriter(trace));
                return trace.toString().replaceAll("\\s+", " ");
            }
        }
    }
}
