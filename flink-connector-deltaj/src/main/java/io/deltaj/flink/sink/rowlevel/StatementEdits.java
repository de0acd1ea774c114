package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.StateCodec;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What a statement, or one writer's part of it, does to the table's files. */
final class StatementEdits {
    private static final int VERSION = 1;

    /** The entries, as they were read, of the files that lose rows. */
    final List<AddFile> replaced = new ArrayList<>();

    /** Those of them that stay, with their new deletion vectors. */
    final List<AddFile> marked = new ArrayList<>();

    final List<AddFile> newFiles = new ArrayList<>();
    final List<AddCdcFile> changeFiles = new ArrayList<>();
    long matchedRows;
    long copiedRows;

    WriteResult toResult() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        out.writeByte(VERSION);
        StateCodec.writeActions(out, replaced);
        StateCodec.writeActions(out, marked);
        StateCodec.writeActions(out, changeFiles);
        out.writeLong(matchedRows);
        out.writeLong(copiedRows);
        List<String> sideFiles = changeFiles.stream().map(AddCdcFile::path).toList();
        return new WriteResult(newFiles, sideFiles, out.getCopyOfBuffer());
    }

    void add(WriteResult result) throws IOException {
        DataInputDeserializer in = new DataInputDeserializer(result.details());
        int version = in.readByte();
        if (version != VERSION) {
            throw new IOException(
                    "A writer's result has version %s. Give every task the same deltaj."
                            .formatted(version));
        }
        newFiles.addAll(result.files());
        replaced.addAll(StateCodec.readActions(in, AddFile.class));
        marked.addAll(StateCodec.readActions(in, AddFile.class));
        changeFiles.addAll(StateCodec.readActions(in, AddCdcFile.class));
        matchedRows += in.readLong();
        copiedRows += in.readLong();
    }

    List<Action> actions() {
        long now = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>();
        replaced.forEach(file -> actions.add(file.remove(now, true)));
        actions.addAll(marked);
        actions.addAll(newFiles);
        actions.addAll(changeFiles);
        return actions;
    }

    /** Returns the metrics under Spark's names, which count a marked file as neither kind. */
    Map<String, String> metrics(boolean update) {
        Set<String> staying = marked.stream().map(AddFile::path).collect(Collectors.toSet());
        List<AddFile> removed = replaced.stream().filter(f -> !staying.contains(f.path())).toList();
        long oldVectors = vectorsOf(replaced);
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put(update ? "numUpdatedRows" : "numDeletedRows", matchedRows);
        counts.put("numCopiedRows", copiedRows);
        counts.put("numRemovedFiles", (long) removed.size());
        counts.put("numRemovedBytes", removed.stream().mapToLong(AddFile::size).sum());
        counts.put("numAddedFiles", (long) newFiles.size());
        counts.put("numAddedBytes", newFiles.stream().mapToLong(AddFile::size).sum());
        counts.put("numAddedChangeFiles", (long) changeFiles.size());
        counts.put("numDeletionVectorsAdded", (long) marked.size());
        counts.put("numDeletionVectorsRemoved", oldVectors);
        counts.put("numDeletionVectorsUpdated", oldVectors - vectorsOf(removed));
        Map<String, String> metrics = new LinkedHashMap<>();
        counts.forEach((name, count) -> metrics.put(name, count.toString()));
        return metrics;
    }

    private static long vectorsOf(List<AddFile> files) {
        return files.stream().filter(file -> file.deletionVector() != null).count();
    }
}
