package io.deltaj.flink.maintenance.vacuum;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/**
 * What a vacuum deleted, or a dry run would delete.
 *
 * @param version the VACUUM END commit; empty for a dry run
 * @param files the first 1,000 paths, from the table's root
 * @param held the consumers for which expired files were kept
 */
@PublicEvolving
public record VacuumResult(
        OptionalLong version,
        long filesDeleted,
        long bytesDeleted,
        List<String> files,
        List<Held> held,
        Duration retention,
        boolean dryRun) {

    @Internal
    public VacuumResult {
        files = List.copyOf(files);
        held = List.copyOf(held);
    }

    /** The expired files that one consumer has yet to read. Several may hold the same file. */
    public record Held(String consumerId, long files, long bytes) {}
}
