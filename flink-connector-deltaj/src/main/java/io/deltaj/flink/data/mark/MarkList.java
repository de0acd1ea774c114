package io.deltaj.flink.data.mark;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.file.BlockFile;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.log.DeltaLog;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The files of marks that one version of a table has. It is stored as a {@link BlockFile} that
 * never changes.
 *
 * @param since the table version that began the list. The lists that follow it have the same value
 *     until all marks are gone
 */
@Internal
public record MarkList(long since, List<MarkFile> files) {
    public static final MarkList EMPTY = new MarkList(-1, List.of());

    private static final int FORMAT = 1;

    /** This many files of about one size are merged. */
    private static final int FAN_IN = 8;

    private static final long SMALL_FILE_BYTES = 4 << 10;

    /** A merge delays a commit, so larger files are left to expire. */
    private static final long MAX_MERGED_BYTES = 16 << 20;

    static String pathOf(long id) {
        return MarkFile.FOLDER + "/list-" + HexFormat.of().toHexDigits(id) + ".bin";
    }

    static MarkList read(DeltaLog log, long id) throws IOException {
        long[] since = new long[1];
        List<MarkFile> files = new ArrayList<>();
        try {
            BlockFile.read(
                    log.storage(),
                    log.root().child(pathOf(id)),
                    FORMAT,
                    header -> since[0] = header.readLong(),
                    entry -> files.add(MarkFile.read(entry)));
        } catch (BlockFile.DamageException e) {
            throw MarkFile.unusable(log, pathOf(id), String.valueOf(e.getMessage()));
        }
        return new MarkList(since[0], files);
    }

    /** The list must not be empty. */
    void write(DeltaLog log, long id) throws IOException {
        try (BlockFile.Writer out =
                new BlockFile.Writer(log.storage(), log.root().child(pathOf(id)), FORMAT)) {
            out.header().writeLong(since);
            for (MarkFile file : files) {
                MarkFile.write(out.entry(), file);
            }
            out.finish();
        }
    }

    /** Returns the files that may have a mark which counts for a rule and a range of keys. */
    public List<MarkFile> select(String scope, HashRange range, long now) {
        return files.stream()
                .filter(
                        file ->
                                file.expires() > now
                                        && file.scope().equals(scope)
                                        && file.range().overlaps(range))
                .toList();
    }

    MarkList withoutExpired(long now) {
        List<MarkFile> live = files.stream().filter(file -> file.expires() > now).toList();
        return live.isEmpty() ? EMPTY : new MarkList(since, live);
    }

    MarkList plus(List<MarkFile> added, long version) {
        if (added.isEmpty()) {
            return this;
        }
        return new MarkList(
                files.isEmpty() ? version : since,
                Stream.concat(files.stream(), added.stream().map(file -> file.committedAs(version)))
                        .toList());
    }

    long expires() {
        return files.stream().mapToLong(MarkFile::expires).max().orElse(0);
    }

    /**
     * Merges files of similar size, so that their number grows only with the logarithm of the
     * marks.
     */
    MarkList compact(DeltaLog log, long now) throws IOException {
        Map<List<Object>, List<MarkFile>> tiers = new LinkedHashMap<>();
        files.forEach(
                file ->
                        tiers.computeIfAbsent(
                                        List.of(file.scope(), tierOf(file)),
                                        tier -> new ArrayList<>())
                                .add(file));
        List<MarkFile> result = new ArrayList<>();
        for (List<MarkFile> tier : tiers.values()) {
            if (tier.size() < FAN_IN || tier.get(0).size() >= MAX_MERGED_BYTES) {
                result.addAll(tier);
            } else {
                merge(log, tier, now).ifPresent(result::add);
            }
        }
        return result.size() == files.size() ? this : new MarkList(since, result);
    }

    private static int tierOf(MarkFile file) {
        int tier = 0;
        for (long limit = SMALL_FILE_BYTES; file.size() >= limit; limit *= FAN_IN) {
            tier++;
        }
        return tier;
    }

    private static Optional<MarkFile> merge(DeltaLog log, List<MarkFile> inputs, long now)
            throws IOException {
        try (MarkFile.Writer out = new MarkFile.Writer(log, inputs.get(0).scope())) {
            for (MarkFile input : inputs) {
                input.forEach(
                        log,
                        mark -> {
                            if (mark.expires() > now) {
                                out.add(mark);
                            }
                        });
            }
            long version = inputs.stream().mapToLong(MarkFile::version).max().orElseThrow();
            return out.finish(MarkFile.NO_FLUSH).map(file -> file.committedAs(version));
        }
    }
}
