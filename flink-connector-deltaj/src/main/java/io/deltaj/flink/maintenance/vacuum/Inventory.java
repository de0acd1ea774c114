package io.deltaj.flink.maintenance.vacuum;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * What a table's folder holds, apart from its log, links and nested tables.
 *
 * @param reclaimable ascending by path
 * @param held expired, but not yet read by a consumer
 * @param folders how many were listed
 */
@Internal
public record Inventory(
        long files,
        long bytes,
        List<ListedFile> reclaimable,
        List<ListedFile> held,
        List<String> emptyFolders,
        long folders) {}
