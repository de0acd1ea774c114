package io.deltaj.flink.sink.mode;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.storage.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.nio.file.Path;
import java.util.Map;

/**
 * What a {@link ModeWriter} works with.
 *
 * @param metadata what the table will be once the files are committed, merged columns included
 * @param rowType the type given to the sink's builder, already checked against the metadata
 * @param bufferBytes the heap that this writer may use
 */
@Internal
public record WriterContext(
        TableOptions options,
        Storage storage,
        Metadata metadata,
        Protocol protocol,
        RowType rowType,
        Map<String, String> staticPartition,
        long bufferBytes,
        Path tempDirectory) {}
