package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingRunnable;

import java.util.List;

/** An upsert job, which knows the edits that each of its commits must hold. */
abstract class Job implements Actor, AutoCloseable {
    final Scene scene;
    final DeltaSinkBuilder sink;

    /** Null for plain upserts, as are the events. */
    final Rule rule;

    final Events events;
    private final RowType inputType;
    private final String name;

    Job(boolean first, Scene scene, String path) {
        this.name = first ? "job A" : "job B";
        this.scene = scene;
        this.rule = scene.shape.hasRules() ? scene.shape.rules().ofJob(first) : null;
        this.events = rule == null ? null : new Events(scene, rule);
        this.inputType = scene.shape.inputType(rule);
        this.sink = DeltaSink.builder(path, inputType);
        sink.autoCompact(scene.shape.autoCompact());
        if (rule != null) {
            rule.configure(sink);
        }
    }

    final List<Edit> drawEdits() {
        return rule == null ? scene.draws.edits() : events.some();
    }

    final Edit drawEdit(int key) {
        return rule == null ? scene.draws.edit(key) : events.one(key);
    }

    final RowData row(Edit edit) {
        return scene.shape.row(edit, inputType);
    }

    /** Removes and returns the edits of the commit that the job has just stored. */
    abstract List<Edit> takeCommitted(List<SetTransaction> identities);

    /** Commits what a restore could not tell from committed work once the log is cleaned up. */
    void beforeLogCleanup() throws Exception {}

    /** Starts again after a storage fault. */
    abstract void restart() throws Exception;

    /** Commits all that the job has been given. */
    abstract void finish() throws Exception;

    /** Runs a step, and restarts the job for as long as injected faults fail it. */
    final void survive(ThrowingRunnable<Exception> step) throws Exception {
        try {
            step.run();
        } catch (Exception failure) {
            if (!Mishaps.caused(failure)) {
                throw failure;
            }
            survive(this::restart);
        }
    }

    @Override
    public final String toString() {
        return name;
    }
}
