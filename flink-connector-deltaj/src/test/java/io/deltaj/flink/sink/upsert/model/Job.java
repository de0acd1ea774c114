package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;

import org.apache.flink.util.function.ThrowingRunnable;

import java.util.List;

/** An upsert job, which knows the edits that each of its commits must hold. */
abstract class Job implements Actor, AutoCloseable {
    final Scene scene;
    final DeltaSinkBuilder sink;
    private final String name;

    Job(String name, Scene scene, String path) {
        this.name = name;
        this.scene = scene;
        this.sink = DeltaSink.builder(path, scene.shape.inputType());
        sink.autoCompact(scene.shape.autoCompact());
    }

    /** Removes and returns the edits of the commit that the job has just stored. */
    abstract List<Edit> takeCommitted();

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
