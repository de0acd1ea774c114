package io.deltaj.flink.data;

import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.lineage.DefaultLineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageVertex;

import java.util.List;
import java.util.Map;

/** Names a table as OpenLineage does, so that lineage from different engines matches. */
@Internal
public record TableLineage(Location root) implements LineageVertex {
    /** Maps each scheme of an object store to that store's canonical scheme. */
    private static final Map<String, String> OBJECT_STORES =
            Map.of(
                    "s3", "s3", "s3a", "s3", "s3n", "s3", "gs", "gs", "abfs", "abfss", "abfss",
                    "abfss", "wasb", "wasbs", "wasbs", "wasbs");

    @Override
    public List<LineageDataset> datasets() {
        String scheme = OBJECT_STORES.getOrDefault(root.scheme(), root.scheme());
        String namespace = root.authority().isEmpty() ? scheme : scheme + "://" + root.authority();
        boolean isKey = OBJECT_STORES.containsKey(root.scheme()) && !root.path().equals("/");
        String name = isKey ? root.path().substring(1) : root.path();
        return List.of(new DefaultLineageDataset(name, namespace, Map.of()));
    }
}
