package io.deltaj.flink.sink.committable;

import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * A writer's result on its way to the committer.
 *
 * @param tableVersion the latest table version that the writer had read, or -1 if there was no
 *     table
 * @param rejected the files of the rows that the writer rejected, relative to the table of rejects
 */
@Internal
public record Flush(
        WrittenLayout layout, long tableVersion, WriteResult result, List<AddFile> rejected) {
    public Flush {
        rejected = List.copyOf(rejected);
    }

    public Flush(WrittenLayout layout, long tableVersion, WriteResult result) {
        this(layout, tableVersion, result, List.of());
    }

    public static List<AddFile> rejectedIn(List<Flush> flushes) {
        return flushes.stream().flatMap(flush -> flush.rejected.stream()).toList();
    }

    public String tableId() {
        return layout.metadata().id();
    }

    /** Whether it has nothing for the table and nothing for its rejects. */
    public boolean isEmpty() {
        return result.isEmpty() && rejected.isEmpty();
    }

    public Flush with(WrittenLayout newLayout, WriteResult newResult) {
        return new Flush(newLayout, tableVersion, newResult, rejected);
    }
}
