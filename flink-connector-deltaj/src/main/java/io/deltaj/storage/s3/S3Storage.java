package io.deltaj.storage.s3;

import static io.deltaj.storage.s3.S3Connection.key;
import static io.deltaj.storage.s3.S3Connection.prefix;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;
import io.deltaj.storage.OutputFile;
import io.deltaj.storage.Storage;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** One bucket. A folder is the keys under a prefix, or an empty object named with a last slash. */
final class S3Storage implements Storage {
    private static final Logger LOG = LoggerFactory.getLogger(S3Storage.class);
    private static final int PRECONDITION_FAILED = 412;
    private static final int NOT_IMPLEMENTED = 501;

    private final S3Connection s3;

    S3Storage(S3Connection s3) {
        this.s3 = s3;
    }

    @Override
    public Optional<FileStatus> status(Location file) throws IOException {
        try {
            HeadObjectResponse head =
                    s3.call(
                            file,
                            client ->
                                    client.headObject(
                                            r -> r.bucket(file.authority()).key(key(file))));
            return Optional.of(
                    new FileStatus(
                            file,
                            FileStatus.Kind.FILE,
                            head.contentLength(),
                            head.lastModified().toEpochMilli()));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    @Override
    public boolean isDirectory(Location directory) throws IOException {
        return prefix(directory).isEmpty() || S3Listing.hasKeys(s3, directory);
    }

    @Override
    public CloseableIterator<FileStatus> list(Location directory, String startAfter)
            throws IOException {
        return new S3Listing(s3, directory, startAfter);
    }

    @Override
    public InputStream read(Location location) throws IOException {
        return S3Download.whole(s3, location);
    }

    @Override
    public InputFile open(Location location) throws IOException {
        return new S3InputFile(s3, location);
    }

    @Override
    public OutputFile create(Location location) {
        return new S3Upload(s3, location);
    }

    @Override
    public OutputFile replace(Location location) {
        return create(location);
    }

    @Override
    public void putIfAbsent(Location location, byte[] content) throws IOException {
        checkThatConditionsHold(location.parent());
        if (!putConditionally(location, content)) {
            throw new FileAlreadyExistsException(location.toString());
        }
    }

    private boolean putConditionally(Location file, byte[] content) throws IOException {
        try {
            s3.call(
                    file,
                    client ->
                            client.putObject(
                                    r -> r.bucket(file.authority()).key(key(file)).ifNoneMatch("*"),
                                    RequestBody.fromBytes(content)));
            return true;
        } catch (IOException e) {
            if (S3Connection.hasStatus(e, PRECONDITION_FAILED)) {
                return false;
            } else if (S3Connection.hasStatus(e, NOT_IMPLEMENTED)) {
                throw noConditionalPut(file.parent());
            }
            throw e;
        }
    }

    /**
     * Checks that the store enforces If-None-Match. Some accept the header and ignore it, which
     * would let two writers commit the same version.
     */
    private void checkThatConditionsHold(Location directory) throws IOException {
        if (s3.checkedBuckets.contains(directory.authority())) {
            return;
        }
        Location probe = directory.child("." + UUID.randomUUID() + ".tmp");
        putConditionally(probe, new byte[1]);
        boolean overwritten = putConditionally(probe, new byte[1]);
        try {
            delete(List.of(probe));
        } catch (IOException e) {
            LOG.info("Could not remove {}, which does no harm", probe, e);
        }
        if (overwritten) {
            throw noConditionalPut(directory);
        }
        s3.checkedBuckets.add(directory.authority());
    }

    private static DeltaException noConditionalPut(Location directory) {
        return new DeltaException(
                ("Cannot commit to %s: the store does not honour 'If-None-Match: *', so one writer"
                                + " could overwrite another's commit. Upgrade the store, or set"
                                + " 'delta.logStore.%s.impl' to a LogStore that all writers use.")
                        .formatted(directory, directory.scheme()));
    }

    @Override
    public void delete(Collection<Location> locations) throws IOException {
        List<Location> files = List.copyOf(locations);
        if (!files.isEmpty()) {
            S3Deletion.delete(s3, files.get(0), files.stream().map(S3Connection::key).toList());
        }
    }

    @Override
    public void deleteDirectory(Location directory) throws IOException {
        S3Deletion.delete(s3, directory, List.of(prefix(directory)));
    }

    @Override
    public void createDirectory(Location directory) throws IOException {
        if (!prefix(directory).isEmpty()) {
            s3.call(
                    directory,
                    client ->
                            client.putObject(
                                    r -> r.bucket(directory.authority()).key(prefix(directory)),
                                    RequestBody.empty()));
        }
    }
}
