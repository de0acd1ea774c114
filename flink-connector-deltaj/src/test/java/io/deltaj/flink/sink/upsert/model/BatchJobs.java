package io.deltaj.flink.sink.upsert.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;

import java.util.ArrayList;
import java.util.List;

/** One batch job after another. Others commit while it writes, and between its flush and commit. */
final class BatchJobs extends Job {
    private final List<Edit> uncommitted = new ArrayList<>();
    private SinkHarness job;
    private boolean flushed;
    private boolean committing;

    BatchJobs(boolean first, Scene scene, String path) {
        super(first, scene, path);
        sink.primaryKey(scene.shape.key());
    }

    @Override
    public void step() throws Exception {
        survive(
                () -> {
                    if (flushed) {
                        commit();
                        return;
                    }
                    write();
                    if (scene.random.nextInt(3) > 0) {
                        flush();
                    }
                });
    }

    @Override
    public void race() throws Exception {
        survive(this::finish);
    }

    @Override
    void finish() throws Exception {
        if (!flushed) {
            write();
            flush();
        }
        commit();
    }

    private void write() throws Exception {
        if (job == null) {
            int parallelism = 1 + scene.random.nextInt(5);
            scene.note("start at %s", parallelism);
            job = SinkHarness.batch(sink.build());
            job.start(parallelism);
        }
        List<Edit> edits = drawEdits();
        scene.note("write %s", edits);
        uncommitted.addAll(edits);
        job.write(edits.stream().map(this::row).toArray(RowData[]::new));
    }

    private void flush() throws Exception {
        scene.note("flush");
        job.endWriters();
        scene.model.flushed(this, uncommitted);
        flushed = true;
    }

    private void commit() throws Exception {
        scene.note("commit");
        committing = true;
        job.endCommitter();
        end();
    }

    private void end() throws Exception {
        committing = false;
        scene.model.check();
        scene.model.unversioned(this, uncommitted);
        uncommitted.clear();
        restart();
    }

    /**
     * A failed commit is repeated, since it may lack only its rejects. Any other failure ends the
     * job.
     */
    @Override
    void restart() throws Exception {
        if (committing && rule != null) {
            scene.note("restart the committer");
            job.restartCommitter();
            end();
            return;
        }
        committing = false;
        close();
        scene.model.dropped(this, uncommitted);
        uncommitted.clear();
        flushed = false;
    }

    @Override
    List<Edit> takeCommitted(List<SetTransaction> identities) {
        assertThat(uncommitted).as("what %s has left to commit", this).isNotEmpty();
        List<Edit> edits = List.copyOf(uncommitted);
        uncommitted.clear();
        return edits;
    }

    @Override
    public void close() throws Exception {
        SinkHarness ended = job;
        job = null;
        IOUtils.closeAll(ended);
    }
}
