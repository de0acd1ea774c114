package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The files that can replace a bin. A row's <i>ordinal</i> is its number among the live rows of all
 * inputs, in order; the outputs hold the rows by ordinal unless they were sorted.
 *
 * @param liveRows how many rows came from each input
 * @param sorted whether the rows were reordered
 * @param orderFile the {@link RowOrder} file, if the rows were sorted and the table has deletion
 *     vectors
 */
@Internal
public record RewrittenBin(
        Bin bin,
        List<Long> liveRows,
        List<NewFile> outputs,
        boolean sorted,
        @Nullable String orderFile) {

    public RewrittenBin mapOutputs(UnaryOperator<AddFile> change) {
        List<NewFile> changed =
                outputs.stream()
                        .map(file -> new NewFile(change.apply(file.add()), file.rowCount()))
                        .toList();
        return new RewrittenBin(bin, liveRows, changed, sorted, orderFile);
    }

    /** Adds tags to the outputs, which keep the range of their keys. */
    public RewrittenBin withTags(Map<String, String> added) {
        return mapOutputs(
                file -> {
                    Map<String, String> tags = new LinkedHashMap<>(file.tags());
                    tags.putAll(added);
                    return file.withTags(tags);
                });
    }

    public long rowCount() {
        return outputs.stream().mapToLong(NewFile::rowCount).sum();
    }

    /**
     * Writes everything except the bin, which the reader must have. The format has no version,
     * since it only passes within one job.
     */
    public void write(DataOutput out) throws IOException {
        StateCodec.writeList(out, liveRows, DataOutput::writeLong);
        StateCodec.writeList(
                out,
                outputs,
                (output, file) -> {
                    StateCodec.writeAction(output, file.add());
                    output.writeLong(file.rowCount());
                });
        out.writeBoolean(sorted);
        StateCodec.writeNullable(out, orderFile, StateCodec::writeString);
    }

    public static RewrittenBin read(DataInput in, Bin bin) throws IOException {
        return new RewrittenBin(
                bin,
                StateCodec.readList(in, DataInput::readLong),
                StateCodec.readList(
                        in,
                        input ->
                                new NewFile(
                                        StateCodec.readAction(input, AddFile.class),
                                        input.readLong())),
                in.readBoolean(),
                StateCodec.readNullable(in, StateCodec::readString));
    }
}
