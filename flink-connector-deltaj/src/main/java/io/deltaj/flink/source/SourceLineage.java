package io.deltaj.flink.source;

import io.deltaj.storage.Location;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.DefaultLineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import java.util.List;
import java.util.Map;

/** Names a table by its store and its path, as the sink does, so that the two join up. */
record SourceLineage(Location root, Boundedness boundedness) implements SourceLineageVertex {
    @Override
    public List<LineageDataset> datasets() {
        String store =
                root.authority().isEmpty()
                        ? root.scheme()
                        : root.scheme() + "://" + root.authority();
        return List.of(new DefaultLineageDataset(root.path(), store, Map.of()));
    }
}
