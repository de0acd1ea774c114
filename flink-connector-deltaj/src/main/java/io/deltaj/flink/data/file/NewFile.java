package io.deltaj.flink.data.file;

import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

/** A file that is durably written, but not committed yet. */
@Internal
public record NewFile(AddFile add, long rowCount) {}
