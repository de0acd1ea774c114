package io.deltaj.storage.s3;

import org.jspecify.annotations.Nullable;

import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.s3.model.CreateMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Asks the store to encrypt each new object, as Hadoop's settings for it say.
 *
 * @param algorithm as S3's header spells it
 * @param kmsKey null for the store's default key
 */
record S3Encryption(String algorithm, @Nullable String kmsKey) implements ExecutionInterceptor {
    private static final List<String> ALGORITHM =
            List.of("encryption.algorithm", "server-side-encryption-algorithm");
    private static final List<String> KEY = List.of("encryption.key", "server-side-encryption.key");
    private static final String MANAGED_BY_S3 = "AES256";
    private static final Map<String, String> HEADERS =
            Map.of(MANAGED_BY_S3, MANAGED_BY_S3, "SSE-KMS", "aws:kms", "DSSE-KMS", "aws:kms:dsse");

    static boolean isSetting(String name) {
        return ALGORITHM.contains(name) || KEY.contains(name);
    }

    /** Returns null if the settings are absent, contradict each other, or ask for another kind. */
    static @Nullable S3Encryption of(String bucket, Map<String, String> options) {
        List<String> algorithms = values(ALGORITHM, bucket, options);
        List<String> keys = values(KEY, bucket, options);
        String header =
                algorithms.size() == 1
                        ? HEADERS.get(algorithms.get(0).toUpperCase(Locale.ROOT))
                        : null;
        return header == null || keys.size() > (header.equals(MANAGED_BY_S3) ? 0 : 1)
                ? null
                : new S3Encryption(header, keys.isEmpty() ? null : keys.get(0));
    }

    private static List<String> values(
            List<String> names, String bucket, Map<String, String> options) {
        return BucketSettings.keysByName(bucket, options).entrySet().stream()
                .filter(setting -> names.contains(setting.getKey()))
                .map(setting -> options.getOrDefault(setting.getValue(), "").strip())
                .filter(value -> !UnsupportedSettings.isSwitchedOff(value))
                .distinct()
                .toList();
    }

    @Override
    public SdkRequest modifyRequest(Context.ModifyRequest context, ExecutionAttributes attributes) {
        if (context.request() instanceof PutObjectRequest put) {
            return put.toBuilder().serverSideEncryption(algorithm).ssekmsKeyId(kmsKey).build();
        } else if (context.request() instanceof CreateMultipartUploadRequest upload) {
            return upload.toBuilder().serverSideEncryption(algorithm).ssekmsKeyId(kmsKey).build();
        }
        return context.request();
    }
}
