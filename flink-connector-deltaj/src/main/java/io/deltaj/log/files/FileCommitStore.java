package io.deltaj.log.files;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.LazyIterator;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Keeps each commit as {@code _delta_log/<version>.json}. Put-if-absent decides a race. */
@Internal
public record FileCommitStore(Location root, Storage storage) implements CommitStore {
    @Override
    public Optional<LogFile> find(long version) throws IOException {
        return storage.status(LogPaths.commit(root, version)).map(LogFile::of);
    }

    @Override
    public CloseableIterator<LogFile> listFrom(long version) throws IOException {
        CloseableIterator<FileStatus> children =
                storage.list(LogPaths.directory(root), LogPaths.prefix(version));
        return new LazyIterator<>() {
            @Override
            protected @Nullable LogFile computeNext() {
                LogFile file = null;
                while (file == null && children.hasNext()) {
                    file = LogFile.of(followLink(children.next()));
                }
                return file;
            }

            @Override
            public void close() {
                children.close();
            }
        };
    }

    private FileStatus followLink(FileStatus status) {
        try {
            return status.kind() == FileStatus.Kind.LINK
                    ? storage.status(status.location()).orElse(status)
                    : status;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void putIfAbsent(long version, byte[] content) throws IOException {
        storage.putIfAbsent(LogPaths.commit(root, version), content);
    }
}
