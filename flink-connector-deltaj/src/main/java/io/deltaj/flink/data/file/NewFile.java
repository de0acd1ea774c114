package io.deltaj.flink.data.file;

import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

/** A durable file that no commit names yet. */
@Internal
public record NewFile(AddFile add, long rowCount) {}
