package io.deltaj.flink.sink.committable;

import org.apache.flink.annotation.Internal;

/**
 * A writer's result on its way to the committer.
 *
 * @param tableVersion the latest table version that the writer had read, or -1 if there was no
 *     table
 */
@Internal
public record Flush(WrittenLayout layout, long tableVersion, WriteResult result) {

    public String tableId() {
        return layout.metadata().id();
    }
}
