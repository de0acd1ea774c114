package io.deltaj.benchmark;

import com.sun.management.OperatingSystemMXBean;

import io.deltaj.benchmark.connector.ChecksumSink;
import io.deltaj.benchmark.connector.EventSource;

import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;

import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A running job and its clock. Only one job at a time may take checkpoints. */
public final class Job {
    private static final OperatingSystemMXBean OS =
            (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    private final long startCpu = OS.getProcessCpuTime();
    private final long startWall = System.nanoTime();
    private final MiniCluster cluster;
    private final int readers;
    private final JobID id;
    private final CompletableFuture<JobResult> result;
    private int checkpoints;

    Job(MiniCluster cluster, int readers, Callable<JobClient> start) throws Exception {
        this.cluster = cluster;
        this.readers = readers;
        this.id = start.call().getJobID();
        this.result = cluster.requestJobResult(id);
    }

    public double seconds() {
        return (System.nanoTime() - startWall) / 1e9;
    }

    /**
     * Completes the next checkpoint that the source asks for. Returns false if the job ends first.
     */
    public boolean checkpoint() throws Exception {
        while (!result.isDone()) {
            if (EventSource.WAITING_READERS.tryAcquire(readers, 5, TimeUnit.MILLISECONDS)) {
                // Flink refuses a checkpoint while a task is still starting.
                while (!result.isDone()) {
                    if (cluster.triggerCheckpoint(id)
                            .handle((path, refusal) -> refusal == null)
                            .get()) {
                        checkpoints++;
                        return true;
                    }
                    Thread.sleep(5);
                }
            }
        }
        return false;
    }

    /** Like {@link #checkpoint}, but also waits until deltaj has committed the checkpoint. */
    public boolean commit() throws Exception {
        return checkpoint() && awaitCommits(checkpoints);
    }

    /** Waits until deltaj has made this many commits. Returns false if the job ends first. */
    public boolean awaitCommits(long count) throws InterruptedException {
        while (metric("numCommits") < count) {
            if (result.isDone()) {
                return metric("numCommits") >= count;
            }
            Thread.sleep(1);
        }
        return true;
    }

    public CompletedCheckpointStats lastCheckpoint() throws Exception {
        return cluster.getExecutionGraph(id)
                .get()
                .getCheckpointStatsSnapshot()
                .getHistory()
                .getLatestCompletedCheckpoint();
    }

    /** Returns one of the {@link SinkMetrics}. */
    public long metric(String name) {
        return SinkMetrics.read(id, name);
    }

    /** Takes the remaining checkpoints and waits for the end. Throws if the job fails. */
    public Run finish() throws Exception {
        boolean running = true;
        while (running) {
            running = checkpoint();
        }
        requireSuccess(result.get());
        return new Run(seconds(), (OS.getProcessCpuTime() - startCpu) / 1e9, ChecksumSink.take());
    }

    /**
     * Waits for a job that needs no checkpoints, until its clock shows a limit. Throws if it fails.
     */
    public boolean endsWithin(double limitSeconds) throws Exception {
        try {
            requireSuccess(
                    result.get(
                            Math.round((limitSeconds - seconds()) * 1e3), TimeUnit.MILLISECONDS));
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    /** Throws if the job has failed before. */
    public void cancel() throws Exception {
        // A refusal means that the job has ended, and its result tells how.
        cluster.cancelJob(id).exceptionally(refusal -> null).get();
        if (result.get().getSerializedThrowable().isPresent()) {
            requireSuccess(result.get());
        }
        if (checkpoints > 0) {
            EventSource.WAITING_READERS.drainPermits();
        }
    }

    private static void requireSuccess(JobResult result) throws Exception {
        result.toJobExecutionResult(Job.class.getClassLoader());
    }
}
