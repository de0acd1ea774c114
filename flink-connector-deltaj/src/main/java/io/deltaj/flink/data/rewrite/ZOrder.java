package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructType;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.StructVector;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives each row its place on a Z-curve: the interleaved bits of its rank in each column. Ranks,
 * unlike raw values, are spread evenly, so a column with a wide range or a skew cannot dominate the
 * order.
 */
final class ZOrder {
    private final List<RankScale> scales = new ArrayList<>();

    /** For each column, its field position at each level of nesting in a stored row. */
    private final List<int[]> fieldPositions = new ArrayList<>();

    /** Reads just these columns of a bin, to learn how their values are distributed. */
    static ZOrder sample(FileSettings settings, List<List<String>> paths, BinReader reader)
            throws IOException {
        StructType stored = FileLayout.ofData(settings, false).storedColumns();
        ZOrder curve = new ZOrder();
        List<ReadColumn> columns = new ArrayList<>();
        for (List<String> path : paths) {
            DataType type = stored.find(path).orElseThrow().type();
            columns.add(ReadColumn.of("z" + columns.size(), path, TypeMapping.toFlink(type, true)));
            curve.scales.add(new RankScale(type));
            curve.fieldPositions.add(positionsOf(stored, path));
        }
        reader.read(ReadPlan.of(settings.root(), settings.metadata(), columns), curve::observe);
        curve.scales.forEach(RankScale::finishSampling);
        return curve;
    }

    private static int[] positionsOf(StructType schema, List<String> path) {
        int[] positions = new int[path.size()];
        DataType type = schema;
        for (int level = 0; level < positions.length; level++) {
            StructType struct = (StructType) type;
            positions[level] = struct.indexOf(path.get(level));
            type = struct.get(positions[level]).type();
        }
        return positions;
    }

    private void observe(RowBatch batch) {
        ColumnBatch vectors = batch.vectors();
        for (int column = 0; column < scales.size(); column++) {
            for (int i = 0; i < batch.size(); i++) {
                scales.get(column).observe(vectors.column(column), batch.position(i));
            }
        }
    }

    /** Returns the key of each row in a batch of the stored columns. */
    long[] keys(RowBatch batch) {
        int columns = scales.size();
        int bits = Math.min(RankScale.BITS, Long.SIZE / columns);
        long[] keys = new long[batch.size()];
        ColumnVector rows = batch.vectors().asStruct();
        for (int column = 0; column < columns; column++) {
            ColumnVector vector = rows;
            for (int position : fieldPositions.get(column)) {
                vector = ((StructVector) vector).child(position);
            }
            for (int i = 0; i < keys.length; i++) {
                long rank = scales.get(column).rank(vector, batch.position(i));
                rank >>>= RankScale.BITS - bits;
                for (int bit = 0; bit < bits; bit++) {
                    keys[i] |= ((rank >>> bit) & 1) << (bit * columns + columns - 1 - column);
                }
            }
        }
        return keys;
    }
}
