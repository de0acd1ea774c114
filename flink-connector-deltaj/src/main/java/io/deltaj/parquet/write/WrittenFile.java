package io.deltaj.parquet.write;

import io.deltaj.common.Internal;
import io.deltaj.parquet.LeafStats;
import io.deltaj.storage.FileStatus;

import java.util.List;
import java.util.Map;

/**
 * A finished Parquet file.
 *
 * @param stats by path of field names, for each primitive field outside lists and maps. A list, map
 *     or variant has an entry with its own null count and no bounds; so has a void field.
 */
@Internal
public record WrittenFile(FileStatus status, long rowCount, Map<List<String>, LeafStats> stats) {}
