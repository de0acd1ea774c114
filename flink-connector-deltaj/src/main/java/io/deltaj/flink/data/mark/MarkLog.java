package io.deltaj.flink.data.mark;

import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.util.function.FunctionWithException;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Follows a table's {@link MarkList} from version to version, and prepares its next state. Marks
 * change only with a commit, because the commit's {@link MarkPointer} names the list. It is not
 * thread-safe.
 */
@Internal
public final class MarkLog {
    private final DeltaLog log;

    private MarkPointer pointer = new MarkPointer(MarkPointer.NONE, -1);
    private MarkList stored = MarkList.EMPTY;
    private boolean voided;

    /**
     * What one attempt at a commit does to the marks. Paths are from the table's root.
     *
     * @param written the files that were written for this attempt
     * @param obsolete the files to delete once the attempt is committed
     */
    public record Update(
            List<SetTransaction> actions, List<String> written, List<String> obsolete) {
        public static final Update NONE = new Update(List.of(), List.of(), List.of());
    }

    public MarkLog(DeltaLog log) {
        this.log = log;
    }

    /** Returns the paths of the files that a table's ordered sinks may read. */
    public static List<String> filesOf(DeltaLog log, Snapshot table) throws IOException {
        MarkLog marks = new MarkLog(log);
        // The list itself is read until a commit names another, even if its marks no longer count.
        return marks.read(
                table,
                list -> marks.pointer.list() == MarkPointer.NONE ? List.of() : marks.pathsOf(list));
    }

    /**
     * Gives a reader the unexpired files of a snapshot. A later commit may delete a file that it
     * has replaced, and the reader is then called again with the latest list. That list has the
     * same marks and maybe more.
     */
    public <T> T read(Snapshot table, FunctionWithException<MarkList, T, IOException> reader)
            throws IOException {
        for (Snapshot snapshot = table; ; ) {
            try {
                return reader.apply(advance(snapshot));
            } catch (NoSuchFileException e) {
                long failed = MarkPointer.in(snapshot).list();
                snapshot = log.update();
                if (MarkPointer.in(snapshot).list() == failed) {
                    throw MarkFile.unusable(log, String.valueOf(e.getFile()), "is gone");
                }
            }
        }
    }

    private MarkList advance(Snapshot table) throws IOException {
        MarkPointer named = MarkPointer.in(table);
        if (named.list() != pointer.list()) {
            stored =
                    named.list() == MarkPointer.NONE
                            ? MarkList.EMPTY
                            : MarkList.read(log, named.list());
            pointer = named;
            voided = false;
        }
        MarkList live = stored.withoutExpired(System.currentTimeMillis());
        long checked = Math.max(pointer.checked(), named.checked());
        if (!live.files().isEmpty() && !voided) {
            voided = TableResets.anyBetween(log, checked, table.getVersion());
            pointer = new MarkPointer(named.list(), Math.max(checked, table.getVersion()));
        }
        return voided ? MarkList.EMPTY : live;
    }

    /**
     * Writes the list for the version after a snapshot.
     *
     * @param metadata the table's metadata in that version
     * @param startsEmpty whether that version forgets the earlier marks
     */
    public Update update(
            Snapshot table, Metadata metadata, boolean startsEmpty, List<MarkFile> added)
            throws IOException {
        long now = System.currentTimeMillis();
        long version = table.getVersion() + 1;
        if (startsEmpty) {
            // The old files are left to vacuum, so that a damaged list cannot stop an overwrite.
            return added.isEmpty()
                    ? Update.NONE
                    : write(
                            MarkList.EMPTY.plus(added, version),
                            List.of(),
                            added,
                            metadata,
                            version);
        }
        MarkList next = read(table, list -> list.compact(log, now)).plus(added, version);
        List<String> before = pointer.list() == MarkPointer.NONE ? List.of() : pathsOf(stored);
        if (next.files().isEmpty()) {
            return new Update(MarkPointer.forget(table), List.of(), before);
        }
        return next.equals(stored)
                ? new Update(
                        new MarkPointer(pointer.list(), version)
                                .toActions(metadata, now, next.expires()),
                        List.of(),
                        List.of())
                : write(next, before, added, metadata, version);
    }

    private Update write(
            MarkList next,
            List<String> before,
            List<MarkFile> added,
            Metadata metadata,
            long version)
            throws IOException {
        long id = UUID.randomUUID().getLeastSignificantBits() >>> 1;
        next.write(log, id);
        List<String> after = pathsOf(id, next);
        List<String> written = new ArrayList<>(after);
        written.removeAll(before);
        added.forEach(file -> written.remove(file.path()));
        return new Update(
                new MarkPointer(id, version)
                        .toActions(metadata, System.currentTimeMillis(), next.expires()),
                written,
                before.stream().filter(path -> !after.contains(path)).toList());
    }

    private List<String> pathsOf(MarkList list) {
        return pathsOf(pointer.list(), list);
    }

    private static List<String> pathsOf(long id, MarkList list) {
        return Stream.concat(
                        Stream.of(MarkList.pathOf(id)), list.files().stream().map(MarkFile::path))
                .toList();
    }
}
