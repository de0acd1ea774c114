package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.BinRewriter;
import io.deltaj.flink.data.rewrite.RewriteCommitter;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** deltaj's own rewrites of random files. One may commit long after it has read its files. */
final class Compactor implements Actor {
    private final Scene scene;
    private final DeltaLog log;
    private final List<RewrittenBin> rewritten = new ArrayList<>();
    private Snapshot base;

    Compactor(Scene scene) {
        this.scene = scene;
        this.log = DeltaLog.forTable(scene.table.path());
    }

    @Override
    public void step() throws IOException {
        if (base == null && scene.random.nextBoolean()) {
            rewrite();
        } else {
            race();
        }
    }

    @Override
    public void race() throws IOException {
        if (base == null) {
            rewrite();
        }
        RewriteCommitter.Outcome outcome =
                RewriteCommitter.commit(log, base, rewritten, RewriteCommitter.AUTOMATIC);
        scene.note("commit %s files as version %s", outcome.removed().size(), outcome.version());
        rewritten.clear();
        base = null;
    }

    private void rewrite() throws IOException {
        base = log.update();
        boolean sorts = scene.random.nextInt(5) == 0;
        int binSize = 2 + scene.random.nextInt(12);
        scene.note("%s files of version %s", sorts ? "z-order" : "concatenate", base.getVersion());
        FileSettings settings =
                FileSettings.of(TableOptions.of(Map.of("path", scene.table.path())), base);
        BinRewriter rewriter =
                new BinRewriter(log.storage(), settings, WriterResources.standalone(), rows -> {});
        for (List<AddFile> files : Bin.byPartition(scene.someFiles(base))) {
            for (int from = 0; from < files.size(); from += binSize) {
                Bin bin = new Bin(files.subList(from, Math.min(files.size(), from + binSize)));
                rewritten.add(
                        sorts
                                ? rewriter.zOrder(bin, List.of(List.of("v")))
                                : rewriter.concatenate(bin));
            }
        }
    }

    @Override
    public String toString() {
        return "compaction";
    }
}
