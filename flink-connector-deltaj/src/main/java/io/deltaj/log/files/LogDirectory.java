package io.deltaj.log.files;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.LazyIterator;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;

/** One table's {@code _delta_log}. Its failures are {@link DeltaException}s that name the table. */
@Internal
public record LogDirectory(Location root, Storage storage) {

    public Location locate(LogFile file) {
        return LogPaths.directory(root).child(file.name());
    }

    /** Looks for a commit with one storage call. */
    public Optional<LogFile> commit(long version) {
        return version < 0 ? Optional.empty() : find(LogPaths.commit(root, version));
    }

    public Optional<LogFile> find(Location location) {
        try {
            return storage.status(location).map(LogFile::of);
        } catch (IOException e) {
            throw unreadable(location, e);
        }
    }

    /** Tells whether a file is still the one that was seen. */
    public boolean isUnchanged(LogFile file) {
        return find(locate(file)).filter(file::isSameFile).isPresent();
    }

    /** Lists the files of a version and of all later ones, ascending by name. */
    public CloseableIterator<LogFile> listFrom(long version) {
        Location directory = LogPaths.directory(root);
        CloseableIterator<FileStatus> children;
        try {
            children = storage.list(directory, LogPaths.prefix(version));
        } catch (IOException e) {
            throw unreadable(directory, e);
        }
        return new LazyIterator<>() {
            @Override
            protected @Nullable LogFile computeNext() {
                try {
                    LogFile file = null;
                    while (file == null && children.hasNext()) {
                        file = LogFile.of(followLink(children.next()));
                    }
                    return file;
                } catch (IOException e) {
                    throw unreadable(directory, e);
                } catch (UncheckedIOException e) {
                    throw unreadable(directory, e.getCause());
                }
            }

            @Override
            public void close() {
                children.close();
            }
        };
    }

    private FileStatus followLink(FileStatus status) throws IOException {
        return status.kind() == FileStatus.Kind.LINK
                ? storage.status(status.location()).orElse(status)
                : status;
    }

    public DeltaException noTable() {
        return new DeltaException(
                "There is no Delta table at %s: it has no commits in a _delta_log folder. Check the path, or create the table by writing to it."
                        .formatted(root));
    }

    /** Explains a failure of the storage. */
    public DeltaException unreadable(Location file, @Nullable IOException cause) {
        if (cause instanceof NoSuchFileException) {
            return new LogFileException(
                    "Cannot read table %s: its log file %s is gone. If the log was cleaned up, read a later version, and raise 'delta.logRetentionDuration' to keep more."
                            .formatted(root, nameOf(file)),
                    true,
                    cause);
        } else if (cause instanceof EOFException) {
            return damaged(file, "it ends early", cause);
        }
        return new DeltaException(
                "Cannot read %s of table %s: %s. Check the storage and your access to it, and try again."
                        .formatted(nameOf(file), root, cause),
                cause);
    }

    public LogFileException damaged(Location file, @Nullable String reason, Exception cause) {
        return new LogFileException(
                "Cannot read table %s: its log file %s is damaged: %s. Restore the file from a backup, or read an earlier version."
                        .formatted(root, nameOf(file), reason),
                false,
                cause);
    }

    private String nameOf(Location file) {
        return root.relativize(file).orElseGet(file::toString);
    }
}
