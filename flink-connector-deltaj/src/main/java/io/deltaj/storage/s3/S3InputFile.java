package io.deltaj.storage.s3;

import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;

import java.io.EOFException;
import java.io.IOException;

/** An object read by range. One request gives its length and its end, where a footer is. */
final class S3InputFile implements InputFile {
    private static final int TAIL_BYTES = 256 * 1024;
    private static final int RANGE_NOT_SATISFIABLE = 416;

    private final S3Connection s3;
    private final Location location;
    private byte[] tail = new byte[0];
    private long length;

    S3InputFile(S3Connection s3, Location location) throws IOException {
        this.s3 = s3;
        this.location = location;
        try (S3Download download = new S3Download(s3, location, "bytes=-" + TAIL_BYTES)) {
            length = download.objectLength();
            tail = download.readAllBytes();
        } catch (IOException e) {
            // S3 refuses a suffix range of an empty object.
            if (!S3Connection.hasStatus(e, RANGE_NOT_SATISFIABLE)) {
                throw e;
            }
        }
    }

    @Override
    public Location location() {
        return location;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int count) throws IOException {
        long tailStart = length - tail.length;
        int remote = (int) Math.max(0, Math.min(count, tailStart - position));
        if (position < 0
                || position + count > length
                || (remote > 0 && download(position, buffer, offset, remote) < remote)) {
            throw new EOFException(location + " ends before byte " + (position + count));
        }
        if (remote < count) {
            System.arraycopy(
                    tail,
                    (int) (position + remote - tailStart),
                    buffer,
                    offset + remote,
                    count - remote);
        }
    }

    private int download(long position, byte[] buffer, int offset, int count) throws IOException {
        try (S3Download download =
                new S3Download(s3, location, "bytes=" + position + "-" + (position + count - 1))) {
            return download.readNBytes(buffer, offset, count);
        }
    }

    @Override
    public void close() {}
}
