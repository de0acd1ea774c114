package io.deltaj.flink.source;

import io.deltaj.flink.source.query.Request;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.util.OptionalLong;

/** Reads a Delta table: a snapshot, a range of commits, or a snapshot and then all that follows. */
@PublicEvolving
@SuppressWarnings({"DoNotCallSuggester", "UnusedVariable"})
public final class DeltaSource
        implements Source<RowData, SourceSplit, Object>, ResultTypeQueryable<RowData> {
    private static final long serialVersionUID = 1L;

    DeltaSource(Request request) {}

    public static DeltaSourceBuilder builder(String path) {
        return new DeltaSourceBuilder(path);
    }

    public RowType getRowType() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Returns where a job without state starts. */
    public DeltaOffset getStartOffset() {
        throw new UnsupportedOperationException("PENDING");
    }

    /** Counts, from the log, the rows of a snapshot read's files. Empty if it does not say. */
    @Internal
    public OptionalLong estimateRows() {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public Boundedness getBoundedness() {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public SourceReader<RowData, SourceSplit> createReader(SourceReaderContext context) {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public SplitEnumerator<SourceSplit, Object> createEnumerator(
            SplitEnumeratorContext<SourceSplit> context) {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public SplitEnumerator<SourceSplit, Object> restoreEnumerator(
            SplitEnumeratorContext<SourceSplit> context, Object state) {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
        throw new UnsupportedOperationException("PENDING");
    }

    @Override
    public SimpleVersionedSerializer<Object> getEnumeratorCheckpointSerializer() {
        throw new UnsupportedOperationException("PENDING");
    }
}
