package io.deltaj.log.history;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.LazyIterator;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;

import org.jspecify.annotations.Nullable;

import java.util.Optional;

/**
 * The commits from a version on, with file times made to rise strictly. It asks for each by name,
 * and lists only where one is absent, to tell the end of the log from a gap. It holds nothing open.
 */
@Internal
public final class CommitSequence extends LazyIterator<LogFile> {
    private final LogDirectory log;
    private final boolean failOnGap;
    private long next;
    private long previousTime = Long.MIN_VALUE;

    public CommitSequence(LogDirectory log, long startVersion, boolean failOnGap) {
        this.log = log;
        this.failOnGap = failOnGap;
        this.next = startVersion;
    }

    @Override
    protected @Nullable LogFile computeNext() {
        LogFile file = log.commit(next).or(this::afterAbsence).orElse(null);
        if (file == null) {
            return null;
        }
        next = file.version() + 1;
        previousTime = Math.max(file.modificationTime(), previousTime + 1);
        return file.withModificationTime(previousTime);
    }

    private Optional<LogFile> afterAbsence() {
        // A checkpoint or checksum is written after its commit, so it too proves that one was made.
        boolean existed = false;
        LogFile later = null;
        try (CloseableIterator<LogFile> files = log.listFrom(next)) {
            while (later == null && files.hasNext()) {
                LogFile file = files.next();
                existed = true;
                later = file.kind() == LogFile.Kind.COMMIT ? file : null;
            }
        }
        if (!existed) {
            return Optional.empty();
        }
        Optional<LogFile> madeMeanwhile = log.commit(next);
        if (madeMeanwhile.isPresent()) {
            return madeMeanwhile;
        } else if (failOnGap) {
            throw new IllegalStateException(
                    "Version %d of table %s is missing from its log%s. It was cleaned up or deleted. Start from a snapshot or a later version, and raise 'delta.logRetentionDuration' to keep more."
                            .formatted(
                                    next,
                                    log.root(),
                                    later == null
                                            ? ""
                                            : ", which goes on at version " + later.version()));
        }
        return Optional.ofNullable(later);
    }

    @Override
    public void close() {}
}
