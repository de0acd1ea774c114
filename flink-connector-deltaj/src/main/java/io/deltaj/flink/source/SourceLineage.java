package io.deltaj.flink.source;

import io.deltaj.flink.data.TableLineage;
import io.deltaj.storage.Location;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import java.util.List;

/** A table's lineage, and whether the read is bounded. */
record SourceLineage(Location root, Boundedness boundedness) implements SourceLineageVertex {
    @Override
    public List<LineageDataset> datasets() {
        return new TableLineage(root).datasets();
    }
}
