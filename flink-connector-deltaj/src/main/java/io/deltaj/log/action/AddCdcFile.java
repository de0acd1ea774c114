package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

import java.util.Map;

/** A file of the change data feed. It belongs to its commit only, and is in no snapshot. */
@Supported
public record AddCdcFile(
        String path, Map<String, String> partitionValues, long size, Map<String, String> tags)
        implements FileAction {

    @Internal
    public AddCdcFile {
        partitionValues = OrderedMaps.copyOf(partitionValues);
        tags = OrderedMaps.copyOf(tags);
    }

    public static AddCdcFile of(String path, Map<String, String> partitionValues, long size) {
        return new AddCdcFile(path, partitionValues, size, Map.of());
    }

    @Override
    public boolean dataChange() {
        return false;
    }
}
