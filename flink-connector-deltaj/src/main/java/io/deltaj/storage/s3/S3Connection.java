package io.deltaj.storage.s3;

import io.deltaj.common.Threads;
import io.deltaj.storage.Location;

import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.S3Exception;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

/** A client that retries with backoff, shared by all tables with the same settings. */
final class S3Connection {
    static final int ATTEMPTS = 10;
    static final BackoffStrategy BACKOFF =
            BackoffStrategy.exponentialDelay(Duration.ofMillis(50), Duration.ofSeconds(10));

    private static final Duration SILENCE = Duration.ofSeconds(60);

    /**
     * Limits a whole attempt to this many read timeouts. Sockets have no write timeout, so a
     * stalled upload would otherwise hang.
     */
    private static final int TIMEOUTS_PER_ATTEMPT = 5;

    private static final int MAX_CONNECTIONS = 64;

    /** Replaces the SDK's timer, whose threads never end and would keep a job's classes loaded. */
    private static final ScheduledExecutorService TIMER = Threads.idleTimer("deltaj-s3-timer");

    private static final int FORBIDDEN = 403;
    private static final int NOT_FOUND = 404;
    private static final int CONFLICT = 409;
    private static final Map<S3Settings, S3Connection> CONNECTIONS = new ConcurrentHashMap<>();

    /** The buckets that have passed the check that conditional puts work. */
    final Set<String> checkedBuckets = ConcurrentHashMap.newKeySet();

    private final S3Settings settings;
    private final S3Client client;

    /** Connects with a read timeout, after which a request is retried. */
    S3Connection(S3Settings settings, Duration readTimeout) {
        this.settings = settings;
        S3ClientBuilder builder =
                S3Client.builder()
                        .httpClient(
                                UrlConnectionHttpClient.builder()
                                        .connectionTimeout(Duration.ofSeconds(10))
                                        .socketTimeout(readTimeout)
                                        .build())
                        .credentialsProvider(credentials(settings))
                        .region(region(settings))
                        .overrideConfiguration(
                                all ->
                                        all.retryStrategy(retries())
                                                .scheduledExecutorService(TIMER)
                                                .addExecutionInterceptor(new WholeReplies())
                                                .addExecutionInterceptor(new UploadChecksum())
                                                .apiCallAttemptTimeout(
                                                        readTimeout.multipliedBy(
                                                                TIMEOUTS_PER_ATTEMPT)))
                        // Many compatible stores know neither trailing checksums nor chunked
                        // signing.
                        .serviceConfiguration(
                                s3 ->
                                        s3.pathStyleAccessEnabled(settings.pathStyle())
                                                .chunkedEncodingEnabled(false)
                                                .expectContinueEnabled(false))
                        .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                        .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                        .addPlugin(LegacyMd5Plugin.create());
        S3Encryption encryption = settings.encryption();
        if (encryption != null) {
            builder.overrideConfiguration(
                    builder.overrideConfiguration().toBuilder()
                            .addExecutionInterceptor(encryption)
                            .build());
        }
        client =
                (settings.endpoint() == null
                                ? builder.crossRegionAccessEnabled(true)
                                : builder.endpointOverride(settings.endpoint()))
                        .build();
    }

    static S3Connection to(S3Settings settings) {
        if (CONNECTIONS.size() > MAX_CONNECTIONS) {
            // Temporary credentials in options would otherwise pile up in a session cluster.
            CONNECTIONS.clear();
        }
        return CONNECTIONS.computeIfAbsent(settings, key -> new S3Connection(key, SILENCE));
    }

    static String key(Location location) {
        return location.path().substring(1);
    }

    /** Returns the key prefix of a folder's content. */
    static String prefix(Location directory) {
        return key(directory).isEmpty() ? "" : key(directory) + '/';
    }

    static boolean hasStatus(IOException error, int status) {
        return error.getCause() instanceof S3Exception answer && answer.statusCode() == status;
    }

    /** Makes a request about a location, and turns the SDK's errors into the JDK's. */
    <T> T call(Location location, Function<S3Client, T> request) throws IOException {
        try {
            return request.apply(client);
        } catch (SdkException | UncheckedIOException e) {
            throw (IOException) translate(location, e).initCause(e);
        }
    }

    private IOException translate(Location location, RuntimeException error) {
        int status = error instanceof S3Exception answer ? answer.statusCode() : 0;
        if (error instanceof NoSuchBucketException) {
            return new IOException(
                    "Cannot reach %s: %s has no bucket %s. Create it, or correct the path."
                            .formatted(location, settings, location.authority()));
        } else if (status == NOT_FOUND) {
            return new NoSuchFileException(location.toString());
        } else if (status == FORBIDDEN) {
            return new AccessDeniedException(
                    location.toString(),
                    null,
                    settings + " denies access. Check the credentials and the bucket's policy.");
        } else if (error instanceof AbortedException) {
            return new InterruptedIOException("Interrupted at " + location);
        }
        return new IOException(
                "A request for %s to %s failed: %s"
                        .formatted(location, settings, error.getMessage()));
    }

    private static RetryStrategy retries() {
        return AwsRetryStrategy.standardRetryStrategy().toBuilder()
                .maxAttempts(ATTEMPTS)
                .backoffStrategy(BACKOFF)
                .throttlingBackoffStrategy(BACKOFF)
                .circuitBreakerEnabled(false)
                // S3 answers concurrent conditional puts of one key with a conflict, which must be
                // retried.
                .retryOnException(
                        error ->
                                error instanceof S3Exception answer
                                        && answer.statusCode() == CONFLICT)
                .build();
    }

    private static AwsCredentialsProvider credentials(S3Settings settings) {
        if (settings.accessKey() == null) {
            return DefaultCredentialsProvider.builder().build();
        }
        return StaticCredentialsProvider.create(
                settings.sessionToken() == null
                        ? AwsBasicCredentials.create(settings.accessKey(), settings.secretKey())
                        : AwsSessionCredentials.create(
                                settings.accessKey(),
                                settings.secretKey(),
                                settings.sessionToken()));
    }

    private static Region region(S3Settings settings) {
        if (settings.region() != null) {
            return Region.of(settings.region());
        }
        try {
            return new DefaultAwsRegionProviderChain().getRegion();
        } catch (SdkClientException noneConfigured) {
            // AWS redirects to the bucket's region, and other stores accept this one.
            return Region.US_EAST_1;
        }
    }
}
