package io.deltaj.storage.s3;

import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;

import org.jspecify.annotations.Nullable;

import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A new object: one put if it is small, else a multipart upload that holds one part in memory. */
final class S3Upload extends OutputFile {
    private static final int PART_BYTES = 8 << 20;

    private final S3Connection s3;
    private final Location location;
    private final String bucket;
    private final String key;
    private final List<CompletedPart> parts = new ArrayList<>();
    private byte[] buffer = new byte[4096];
    private int buffered;
    private long position;
    private @Nullable String uploadId;

    S3Upload(S3Connection s3, Location location) {
        this.s3 = s3;
        this.location = location;
        this.bucket = location.authority();
        this.key = S3Connection.key(location);
    }

    @Override
    public Location location() {
        return location;
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    public void write(int b) throws IOException {
        makeRoom();
        buffer[buffered++] = (byte) b;
        position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        int done = 0;
        while (done < length) {
            makeRoom();
            int step = Math.min(length - done, buffer.length - buffered);
            System.arraycopy(bytes, offset + done, buffer, buffered, step);
            buffered += step;
            position += step;
            done += step;
        }
    }

    private void makeRoom() throws IOException {
        if (buffered == PART_BYTES) {
            uploadPart();
        } else if (buffered == buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.min(PART_BYTES, buffer.length * 4));
        }
    }

    private void uploadPart() throws IOException {
        if (uploadId == null) {
            uploadId =
                    s3.call(
                                    location,
                                    client ->
                                            client.createMultipartUpload(
                                                    r -> r.bucket(bucket).key(key)))
                            .uploadId();
        }
        int number = parts.size() + 1;
        String etag =
                s3.call(
                                location,
                                client ->
                                        client.uploadPart(
                                                r ->
                                                        r.bucket(bucket)
                                                                .key(key)
                                                                .uploadId(uploadId)
                                                                .partNumber(number),
                                                body()))
                        .eTag();
        parts.add(CompletedPart.builder().partNumber(number).eTag(etag).build());
        buffered = 0;
    }

    private RequestBody body() {
        return RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(buffer, 0, buffered),
                buffered,
                "application/octet-stream");
    }

    @Override
    public FileStatus finish() throws IOException {
        if (uploadId == null) {
            s3.call(location, client -> client.putObject(r -> r.bucket(bucket).key(key), body()));
        } else {
            uploadPart();
            complete();
        }
        return new FileStatus(location, FileStatus.Kind.FILE, position, System.currentTimeMillis());
    }

    private void complete() throws IOException {
        try {
            s3.call(
                    location,
                    client ->
                            client.completeMultipartUpload(
                                    r ->
                                            r.bucket(bucket)
                                                    .key(key)
                                                    .uploadId(uploadId)
                                                    .multipartUpload(all -> all.parts(parts))));
        } catch (NoSuchFileException uploadIsGone) {
            // A retry finds no upload when the attempt before it succeeded and its answer was lost.
            if (new S3Storage(s3)
                    .status(location)
                    .filter(file -> file.size() == position)
                    .isEmpty()) {
                throw new IOException(
                        "The upload of " + location + " was aborted by somebody else",
                        uploadIsGone);
            }
        }
        uploadId = null;
    }

    @Override
    public void close() throws IOException {
        String unfinished = uploadId;
        uploadId = null;
        if (unfinished != null) {
            // Abort the upload even if the task was interrupted, or its parts would be stored and
            // billed forever.
            boolean interrupted = Thread.interrupted();
            try {
                s3.call(
                        location,
                        client ->
                                client.abortMultipartUpload(
                                        r -> r.bucket(bucket).key(key).uploadId(unfinished)));
            } catch (NoSuchFileException e) {
                // It is gone already.
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }
}
