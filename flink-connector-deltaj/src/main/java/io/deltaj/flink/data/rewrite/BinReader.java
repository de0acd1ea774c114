package io.deltaj.flink.data.rewrite;

import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.log.action.AddFile;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads the live rows of a bin's files, one file after the other. */
record BinReader(Storage storage, Bin bin, BinRewriter.Progress progress) {

    interface Consumer {
        void accept(RowBatch batch) throws IOException;
    }

    /** Returns the number of rows in each file. */
    List<Long> read(ReadPlan plan, Consumer consumer) throws IOException {
        List<Long> counts = new ArrayList<>();
        for (AddFile file : bin.files()) {
            counts.add(
                    DataFileReader.forEachBatch(
                            storage,
                            plan,
                            FileSlice.of(file),
                            batch -> {
                                progress.written(0);
                                consumer.accept(batch);
                            }));
        }
        return counts;
    }
}
