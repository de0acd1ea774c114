package io.deltaj.log.replay;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.checkpoint.Checkpoint;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The log's files in a range of versions, as one listing showed them. */
@Internal
public final class LogListing {
    private final LogDirectory log;
    private final NavigableMap<Long, LogFile> commits = new TreeMap<>();
    private final Map<Long, List<LogFile>> compactions = new HashMap<>();
    private final List<Checkpoint> checkpoints;

    /** Both versions are inclusive. */
    public LogListing(LogDirectory log, long from, long to) {
        this.log = log;
        List<LogFile> checkpointFiles = new ArrayList<>();
        try (CloseableIterator<LogFile> files = log.listFrom(from)) {
            while (files.hasNext()) {
                LogFile file = files.next();
                if (file.version() > to) {
                    break;
                }
                switch (file.kind()) {
                    case COMMIT -> commits.put(file.version(), file);
                    case CHECKPOINT -> checkpointFiles.add(file);
                    case COMPACTION ->
                            compactions
                                    .computeIfAbsent(file.version(), v -> new ArrayList<>())
                                    .add(file);
                    case CHECKSUM -> {}
                }
            }
        }
        this.checkpoints = Checkpoint.completeIn(checkpointFiles);
    }

    public static LogListing of(LogDirectory log) {
        return new LogListing(log, 0, Long.MAX_VALUE);
    }

    /** Returns the complete checkpoints, oldest first. */
    public List<Checkpoint> checkpoints() {
        return checkpoints;
    }

    /** Returns -1 if there is neither a commit nor a checkpoint. */
    public long latestVersion() {
        long checkpoint =
                checkpoints.isEmpty() ? -1 : checkpoints.get(checkpoints.size() - 1).version();
        return Math.max(checkpoint, commits.isEmpty() ? -1 : commits.lastKey());
    }

    /**
     * Finds a commit. A listing that runs concurrently with writers can show a version but miss the
     * one before it, so a commit that the listing lacks is looked up again.
     */
    public Optional<LogFile> commit(long version) {
        return Optional.ofNullable(commits.get(version)).or(() -> log.commit(version));
    }

    /**
     * Returns the log compaction file or commit that starts at {@code from} and covers the most
     * versions up to {@code to}.
     */
    Optional<LogFile> longestStep(long from, long to) {
        LogFile longest = null;
        for (LogFile file : compactions.getOrDefault(from, List.of())) {
            if (file.lastVersion() <= to && file.size() > 0) {
                longest = file;
            }
        }
        return longest == null ? commit(from) : Optional.of(longest);
    }

    /** Returns the first version of the unbroken run of commits that ends the log, or -1. */
    public long earliestCommit() {
        if (commits.isEmpty()) {
            return -1;
        }
        long version = commits.lastKey();
        while (version > commits.firstKey() && commit(version - 1).isPresent()) {
            version--;
        }
        return version;
    }

    /** Returns the oldest version that can be loaded, as can all later ones, or -1. */
    public long earliestSnapshot() {
        long firstCommit =
                commits.isEmpty() || commits.lastKey() < latestVersion()
                        ? latestVersion() + 1
                        : earliestCommit();
        if (firstCommit == 0) {
            return latestVersion() < 0 ? -1 : 0;
        }
        return checkpoints.stream()
                .mapToLong(Checkpoint::version)
                .filter(version -> version >= firstCommit - 1)
                .min()
                .orElse(-1);
    }
}
