package io.deltaj.storage.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.LazyIterator;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.EncodingType;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;

/** A folder's children, fetched a page at a time from a start key. */
final class S3Listing extends LazyIterator<FileStatus> {
    private final S3Connection s3;
    private final Location directory;
    private final String prefix;
    private final String startAfter;
    private final Queue<FileStatus> page =
            new PriorityQueue<>(Comparator.comparing(FileStatus::name));
    private @Nullable String nextPage;
    private byte[] lastKey = {};

    S3Listing(S3Connection s3, Location directory, String startAfter) throws IOException {
        this.s3 = s3;
        this.directory = directory;
        this.prefix = S3Connection.prefix(directory);
        this.startAfter = startAfter;
        fetch();
    }

    @Override
    protected @Nullable FileStatus computeNext() {
        try {
            while (page.isEmpty() && nextPage != null) {
                fetch();
            }
            return page.poll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void fetch() throws IOException {
        ListObjectsV2Request request =
                ListObjectsV2Request.builder()
                        .bucket(directory.authority())
                        .prefix(prefix)
                        .delimiter("/")
                        .encodingType(EncodingType.URL)
                        .startAfter(startAfter.isEmpty() ? null : prefix + startAfter)
                        .continuationToken(nextPage)
                        .build();
        ListObjectsV2Response response =
                s3.call(directory, client -> client.listObjectsV2(request));
        checkOrder(response.contents());
        for (S3Object object : response.contents()) {
            // Truncate to seconds, as HEAD does, so that a listed file equals the same file from
            // status().
            long time = object.lastModified().getEpochSecond() * 1000;
            add(object.key(), FileStatus.Kind.FILE, object.size(), time);
        }
        for (CommonPrefix folder : response.commonPrefixes()) {
            add(folder.prefix(), FileStatus.Kind.DIRECTORY, 0, 0);
        }
        nextPage = nextPage(directory, request, response);
    }

    /** Tells whether any key lies under a folder. A page may be empty and still not be the last. */
    static boolean hasKeys(S3Connection s3, Location directory) throws IOException {
        String token = null;
        do {
            ListObjectsV2Request request =
                    ListObjectsV2Request.builder()
                            .bucket(directory.authority())
                            .prefix(S3Connection.prefix(directory))
                            .maxKeys(token == null ? 1 : null)
                            .continuationToken(token)
                            .build();
            ListObjectsV2Response response =
                    s3.call(directory, client -> client.listObjectsV2(request));
            if (!response.contents().isEmpty()) {
                return true;
            }
            token = nextPage(directory, request, response);
        } while (token != null);
        return false;
    }

    private static @Nullable String nextPage(
            Location directory, ListObjectsV2Request request, ListObjectsV2Response response)
            throws IOException {
        if (!Boolean.TRUE.equals(response.isTruncated())) {
            return null;
        }
        String token = response.nextContinuationToken();
        if (token == null || token.equals(request.continuationToken())) {
            throw new IOException(
                    "The store's listing of %s breaks off with no way to go on. Use a store that supports ListObjectsV2."
                            .formatted(directory));
        }
        return token;
    }

    /**
     * Checks that pages come in ascending order, which the log relies on. Sorting only helps within
     * a page.
     */
    private void checkOrder(List<S3Object> objects) throws IOException {
        List<byte[]> keys =
                objects.stream()
                        .map(object -> object.key().getBytes(UTF_8))
                        .sorted(Arrays::compareUnsigned)
                        .toList();
        if (keys.isEmpty()) {
            return;
        } else if (Arrays.compareUnsigned(keys.get(0), lastKey) <= 0) {
            throw new IOException(
                    "The store lists %s out of order, so commits could be missed. Use a bucket that lists its keys in ascending order."
                            .formatted(directory));
        }
        lastKey = keys.get(keys.size() - 1);
    }

    private void add(String key, FileStatus.Kind kind, long size, long time) {
        boolean folder = key.length() > prefix.length() && key.endsWith("/");
        String name = key.substring(prefix.length(), key.length() - (folder ? 1 : 0));
        // A key may hold "." or ".." as a name. Followed as a path, it would lead out of the
        // folder.
        if (name.compareTo(startAfter) > 0 && !name.equals(".") && !name.equals("..")) {
            page.add(
                    new FileStatus(
                            directory.child(name),
                            folder ? FileStatus.Kind.DIRECTORY : kind,
                            size,
                            time));
        }
    }

    @Override
    public void close() {}
}
