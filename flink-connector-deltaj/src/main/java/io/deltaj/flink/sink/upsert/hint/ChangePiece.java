package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.rewrite.RowMove;
import io.deltaj.log.action.AddCdcFile;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A few change files, with the rows of data files that they hold. If one of those rows changes in
 * another way than expected, only this piece is written again.
 *
 * @param files one for each partition, unless the target file size is small
 */
@Internal
public record ChangePiece(List<AddCdcFile> files, Map<ChangeType, RowSet> rows) {
    /** Returns the rows of one type in all pieces. */
    public static RowSet rowsOf(List<ChangePiece> pieces, ChangeType type) {
        RowSet all = new RowSet();
        pieces.forEach(piece -> all.addAll(piece.rows.getOrDefault(type, new RowSet())));
        return all;
    }

    /**
     * Returns this piece after a rewrite. If one of its rows was deleted before the rewrite, the
     * piece keeps its old positions, which show that it is stale.
     */
    public ChangePiece after(RowMove move) {
        Map<ChangeType, RowSet> moved = new EnumMap<>(ChangeType.class);
        rows.forEach((type, before) -> moved.put(type, before.after(move)));
        boolean whole =
                rows.keySet().stream().allMatch(type -> size(moved, type) == size(rows, type));
        return whole ? new ChangePiece(files, moved) : this;
    }

    private static long size(Map<ChangeType, RowSet> rows, ChangeType type) {
        return Objects.requireNonNull(rows.get(type)).size();
    }

    public static void write(DataOutput out, ChangePiece piece) throws IOException {
        StateCodec.writeActions(out, piece.files);
        StateCodec.writeList(
                out,
                piece.rows.entrySet(),
                (target, rows) -> {
                    StateCodec.writeEnum(target, rows.getKey());
                    RowSet.write(target, rows.getValue());
                });
    }

    public static ChangePiece read(DataInput in) throws IOException {
        List<AddCdcFile> files = StateCodec.readActions(in, AddCdcFile.class);
        Map<ChangeType, RowSet> rows = new EnumMap<>(ChangeType.class);
        StateCodec.readList(
                        in,
                        source ->
                                Map.entry(
                                        StateCodec.readEnum(source, ChangeType.class),
                                        RowSet.read(source)))
                .forEach(entry -> rows.put(entry.getKey(), entry.getValue()));
        return new ChangePiece(files, rows);
    }
}
