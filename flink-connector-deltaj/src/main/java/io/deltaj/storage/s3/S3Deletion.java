package io.deltaj.storage.s3;

import io.deltaj.storage.Location;

import software.amazon.awssdk.services.s3.model.DeleteObjectsRequest;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Set;

/**
 * Deletes keys in batches, and retries the keys that failed. The SDK does not, because a batch
 * request succeeds even when some of its keys fail.
 */
final class S3Deletion {
    private static final int KEYS_PER_REQUEST = 1000;
    private static final Set<String> TEMPORARY_ERRORS =
            Set.of(
                    "InternalError",
                    "OperationAborted",
                    "RequestTimeout",
                    "ServiceUnavailable",
                    "SlowDown");

    private S3Deletion() {}

    /** Deletes keys of the bucket that {@code place} lies in. */
    static void delete(S3Connection s3, Location place, List<String> keys) throws IOException {
        for (int from = 0; from < keys.size(); from += KEYS_PER_REQUEST) {
            deleteBatch(
                    s3, place, keys.subList(from, Math.min(keys.size(), from + KEYS_PER_REQUEST)));
        }
    }

    private static void deleteBatch(S3Connection s3, Location place, List<String> keys)
            throws IOException {
        List<S3Error> errors = send(s3, place, keys);
        for (int attempt = 2; !errors.isEmpty(); attempt++) {
            for (S3Error error : errors) {
                if (attempt > S3Connection.ATTEMPTS
                        || !TEMPORARY_ERRORS.contains(String.valueOf(error.code()))) {
                    throw new IOException(
                            "Cannot delete %s from the bucket %s: %s (%s)"
                                    .formatted(
                                            error.key(),
                                            place.authority(),
                                            error.message(),
                                            error.code()));
                }
            }
            try {
                Thread.sleep(S3Connection.BACKOFF.computeDelay(attempt).toMillis());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("Interrupted at " + place);
            }
            errors = send(s3, place, errors.stream().map(S3Error::key).toList());
        }
    }

    private static List<S3Error> send(S3Connection s3, Location place, List<String> keys)
            throws IOException {
        List<ObjectIdentifier> objects =
                keys.stream().map(key -> ObjectIdentifier.builder().key(key).build()).toList();
        DeleteObjectsRequest request =
                DeleteObjectsRequest.builder()
                        .bucket(place.authority())
                        .delete(delete -> delete.objects(objects).quiet(true))
                        .build();
        return s3.call(place, client -> client.deleteObjects(request)).errors().stream()
                .filter(error -> !"NoSuchKey".equals(error.code()))
                .toList();
    }
}
