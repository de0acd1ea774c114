package io.deltaj.storage.s3;

import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;

/**
 * The bytes of an object or of a range. The SDK retries a request but not its body, so a body that
 * breaks off is resumed here, from the same version of the object.
 */
final class S3Download extends InputStream {
    private final S3Connection s3;
    private final Location location;
    private final String etag;
    private final long objectLength;
    private final long end;
    private ResponseInputStream<GetObjectResponse> body;
    private long position;

    /** Starts a download. The range is an HTTP one, such as {@code bytes=-100}. */
    S3Download(S3Connection s3, Location location, @Nullable String range) throws IOException {
        this.s3 = s3;
        this.location = location;
        this.body = request(range, null);
        GetObjectResponse response = body.response();
        String served = response.contentRange();
        this.etag = response.eTag();
        this.position =
                served == null
                        ? 0
                        : Long.parseLong(
                                served.substring(served.indexOf(' ') + 1, served.indexOf('-')));
        this.end = position + response.contentLength();
        this.objectLength =
                served == null ? end : Long.parseLong(served.substring(served.indexOf('/') + 1));
    }

    static S3Download whole(S3Connection s3, Location location) throws IOException {
        return new S3Download(s3, location, null);
    }

    long objectLength() {
        return objectLength;
    }

    private ResponseInputStream<GetObjectResponse> request(
            @Nullable String range, @Nullable String version) throws IOException {
        ResponseInputStream<GetObjectResponse> answer =
                s3.call(
                        location,
                        client ->
                                client.getObject(
                                        r ->
                                                r.bucket(location.authority())
                                                        .key(S3Connection.key(location))
                                                        .range(range)
                                                        .ifMatch(version)));
        if (!startsAsAsked(answer.response(), range)) {
            answer.abort();
            throw new IOException(
                    "The store's answer for %s lacks its length or is of another range. Check any proxy between Flink and the store."
                            .formatted(location));
        }
        return answer;
    }

    /**
     * Whether the response starts at the requested offset. Bytes from another offset would go
     * unnoticed. For a suffix range, any response that ends at the object's end will do.
     */
    private static boolean startsAsAsked(GetObjectResponse response, @Nullable String range) {
        if (response.contentLength() == null) {
            return false;
        } else if (range == null || range.startsWith("bytes=-")) {
            return true;
        }
        String start = range.substring(0, range.indexOf('-') + 1).replace('=', ' ');
        return response.contentRange() != null && response.contentRange().startsWith(start);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        if (length == 0 || position == end) {
            return length == 0 ? 0 : -1;
        }
        for (int attempt = 1; ; attempt++) {
            try {
                int read = body.read(buffer, offset, length);
                if (read < 0) {
                    throw new EOFException("The connection closed early");
                }
                position += read;
                return read;
            } catch (IOException | SdkException e) {
                body.abort();
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("Interrupted at " + location);
                } else if (attempt == S3Connection.ATTEMPTS) {
                    throw new IOException(
                            "The download of "
                                    + location
                                    + " keeps breaking off at byte "
                                    + position,
                            e);
                }
                body = request("bytes=" + position + "-" + (end - 1), etag);
            }
        }
    }

    @Override
    public void close() throws IOException {
        if (position < end) {
            body.abort();
        } else {
            body.close();
        }
    }
}
