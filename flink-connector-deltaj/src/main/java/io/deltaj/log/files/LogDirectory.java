package io.deltaj.log.files;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.common.LazyIterator;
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
public record LogDirectory(Location root, Storage storage, CommitStore commits) {
    /** Opens a log whose commits are plain files in the folder. */
    public LogDirectory(Location root, Storage storage) {
        this(root, storage, new FileCommitStore(root, storage));
    }

    public Location locate(LogFile file) {
        return LogPaths.directory(root).child(file.name());
    }

    /** Looks for a commit with one storage call. */
    public Optional<LogFile> commit(long version) {
        try {
            return version < 0 ? Optional.empty() : commits.find(version);
        } catch (IOException e) {
            throw unreadable(LogPaths.commit(root, version), e);
        }
    }

    /** Looks for a checkpoint or another file that is not a commit. */
    public Optional<LogFile> find(Location location) {
        try {
            return storage.status(location).map(LogFile::of);
        } catch (IOException e) {
            throw unreadable(location, e);
        }
    }

    /** Tells whether a file is still the one that was seen. */
    public boolean isUnchanged(LogFile file) {
        Optional<LogFile> current =
                file.kind() == LogFile.Kind.COMMIT ? commit(file.version()) : find(locate(file));
        return current.filter(file::isSameFile).isPresent();
    }

    /** Lists the files of a version and of all later ones, ascending by name. */
    public CloseableIterator<LogFile> listFrom(long version) {
        Location directory = LogPaths.directory(root);
        CloseableIterator<LogFile> files;
        try {
            files = commits.listFrom(version);
        } catch (IOException e) {
            throw unreadable(directory, e);
        }
        return new LazyIterator<>() {
            @Override
            protected @Nullable LogFile computeNext() {
                try {
                    return files.hasNext() ? files.next() : null;
                } catch (UncheckedIOException e) {
                    throw unreadable(directory, e.getCause());
                }
            }

            @Override
            public void close() {
                files.close();
            }
        };
    }

    /** Summarizes the listing from a version on, without holding its files in memory. */
    public ListedVersions versionsFrom(long version) {
        long firstCommit = Long.MAX_VALUE;
        long latest = -1;
        try (CloseableIterator<LogFile> files = listFrom(version)) {
            while (files.hasNext()) {
                LogFile file = files.next();
                if (file.kind() == LogFile.Kind.COMMIT) {
                    firstCommit = Math.min(firstCommit, file.version());
                }
                if (file.kind() != LogFile.Kind.COMPACTION) {
                    latest = Math.max(latest, file.version());
                }
            }
        }
        return new ListedVersions(firstCommit, latest);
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
