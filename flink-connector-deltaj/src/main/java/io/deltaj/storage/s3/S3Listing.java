package io.deltaj.storage.s3;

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
import java.util.Comparator;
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
        for (S3Object object : response.contents()) {
            // A HEAD gives whole seconds, and a file must look the same however it was found.
            long time = object.lastModified().getEpochSecond() * 1000;
            add(object.key(), FileStatus.Kind.FILE, object.size(), time);
        }
        for (CommonPrefix folder : response.commonPrefixes()) {
            add(folder.prefix(), FileStatus.Kind.DIRECTORY, 0, 0);
        }
        boolean more = Boolean.TRUE.equals(response.isTruncated());
        nextPage = more ? response.nextContinuationToken() : null;
        if (more && (nextPage == null || nextPage.equals(request.continuationToken()))) {
            throw new IOException(
                    "The store's listing of %s breaks off with no way to go on. Use a store that supports ListObjectsV2."
                            .formatted(directory));
        }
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
