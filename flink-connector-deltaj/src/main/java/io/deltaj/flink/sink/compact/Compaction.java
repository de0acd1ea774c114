package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.BinRewriter;
import io.deltaj.flink.data.rewrite.FileTracker;
import io.deltaj.flink.data.rewrite.RewriteCommitter;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.FeatureChecks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs rounds of compaction on one table. All that it keeps between rounds can be rebuilt from the
 * log.
 */
final class Compaction {
    /** Bounds the heap. If there are more small files, the oldest are left to OPTIMIZE. */
    private static final int MAX_TRACKED_FILES = 20_000;

    /**
     * A round ends after this many files or one target file's bytes, which keeps its commit small.
     */
    private static final int MAX_FILES_PER_ROUND = 2000;

    private final DeltaLog log;
    private final TableOptions options;
    private final WriterResources resources;
    private final BinRewriter.Progress progress;
    private final CompactionPolicy policy;
    private final FileTracker candidates;
    private volatile long backlogFiles;

    /** How a round ended. */
    enum Round {
        NOTHING_DUE,
        COMMITTED,
        /** Another writer changed the files first, so nothing was committed. */
        OVERTAKEN
    }

    Compaction(
            DeltaLog log,
            TableOptions options,
            WriterResources resources,
            BinRewriter.Progress progress) {
        this.log = log;
        this.options = options;
        this.resources = resources;
        this.progress = progress;
        this.policy =
                new CompactionPolicy(options.get(DeltaOptions.SINK_TARGET_FILE_SIZE).getBytes());
        this.candidates = new FileTracker(log, policy::isCandidate, MAX_TRACKED_FILES);
    }

    Round runRound() throws IOException {
        Snapshot base = candidates.update();
        List<Bin> due = policy.plan(candidates.files());
        backlogFiles = due.stream().mapToLong(bin -> bin.files().size()).sum();
        if (due.isEmpty()) {
            return Round.NOTHING_DUE;
        }
        FeatureChecks.checkCommittable(log.getPath(), base.getProtocol(), base.getMetadata());
        FeatureChecks.checkFilesMayChange(log.getPath(), base.getMetadata());
        List<RewrittenBin> rewritten = rewrite(base, due);
        return RewriteCommitter.commit(log, base, rewritten, RewriteCommitter.AUTOMATIC)
                        .version()
                        .isPresent()
                ? Round.COMMITTED
                : Round.OVERTAKEN;
    }

    private List<RewrittenBin> rewrite(Snapshot base, List<Bin> due) throws IOException {
        FileSettings settings = FileSettings.of(options, base);
        BinRewriter rewriter = new BinRewriter(log.storage(), settings, resources, progress);
        List<RewrittenBin> rewritten = new ArrayList<>();
        long bytes = 0;
        long files = 0;
        try {
            for (Bin bin : due) {
                rewritten.add(rewriter.concatenate(bin));
                bytes += bin.liveBytes();
                files += bin.files().size();
                if (bytes >= policy.targetFileSize() || files >= MAX_FILES_PER_ROUND) {
                    break;
                }
            }
            return rewritten;
        } catch (IOException | RuntimeException | Error e) {
            RewriteCommitter.discard(log, base, rewritten);
            throw e;
        }
    }

    /** Returns how many files the last round could choose from. */
    int candidates() {
        return candidates.files().size();
    }

    long backlogFiles() {
        return backlogFiles;
    }
}
