package io.deltaj.testing;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.upkeep.CheckpointTask;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Writes a log file by file, as any other engine might, with none of a transaction's checks. */
public final class RawLog {
    public static final StructType SCHEMA =
            StructType.of().add("id", PrimitiveType.LONG).add("city", PrimitiveType.STRING);

    private final Path root;
    private long version = -1;

    public RawLog(Path root) {
        this.root = root;
    }

    public static AddFile add(String path) {
        return AddFile.of(path, Map.of(), 10, 1);
    }

    public static List<String> paths(Snapshot snapshot) {
        return snapshot.getAllFiles().stream().map(AddFile::path).sorted().toList();
    }

    public RawLog create(Map<String, String> properties) {
        return commit(Protocol.of(1, 2), Metadata.of(SCHEMA, List.of(), properties));
    }

    public RawLog create() {
        return create(Map.of());
    }

    /** Commits one file named {@code f<version>} for each version up to the given one. */
    public RawLog appendUntil(long last) {
        while (version < last) {
            commit(add("f" + (version + 1)));
        }
        return this;
    }

    public RawLog commit(Action... actions) {
        return commit(Stream.of(actions));
    }

    public RawLog commit(Stream<? extends Action> actions) {
        return commit(
                CommitInfo.of(1, "WRITE").with("txnId", UUID.randomUUID().toString()), actions);
    }

    public RawLog commit(CommitInfo info, Stream<? extends Action> actions) {
        write(LogPaths.prefix(++version) + ".json", Stream.concat(Stream.of(info), actions));
        return this;
    }

    public void write(String name, Stream<? extends Action> actions) {
        try {
            Files.createDirectories(file(""));
            try (BufferedWriter out = Files.newBufferedWriter(file(name))) {
                for (Action action : (Iterable<Action>) actions.map(Action.class::cast)::iterator) {
                    out.write(ActionJson.toJson(action));
                    out.write('\n');
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RawLog checkpoint() throws IOException {
        CheckpointTask.write(open().update().state(), Instant.now());
        return this;
    }

    public RawLog setTime(long commit, long millis) throws IOException {
        Files.setLastModifiedTime(file(commit, ".json"), FileTime.fromMillis(millis));
        return this;
    }

    /** Deletes the commits in a range, both ends included. */
    public RawLog delete(long first, long last) throws IOException {
        for (long commit = first; commit <= last; commit++) {
            Files.delete(file(commit, ".json"));
        }
        return this;
    }

    public void deleteAll() throws IOException {
        for (String name : names()) {
            Files.delete(file(name));
        }
        version = -1;
    }

    public long version() {
        return version;
    }

    public DeltaLog open() {
        return DeltaLog.forTable(root.toString());
    }

    public Path file(String name) {
        return root.resolve(LogPaths.DIRECTORY).resolve(name);
    }

    public Path file(long commit, String suffix) {
        return file(LogPaths.prefix(commit) + suffix);
    }

    public List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(file(""))) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }

    /** Returns the versions that have a file with this ending. */
    public List<Long> versions(String suffix) throws IOException {
        return names().stream()
                .filter(name -> name.matches("\\d{20}\\Q" + suffix + "\\E"))
                .map(name -> Long.valueOf(name.substring(0, 20)))
                .toList();
    }
}
