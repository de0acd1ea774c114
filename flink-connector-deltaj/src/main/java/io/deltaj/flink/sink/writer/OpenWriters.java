package io.deltaj.flink.sink.writer;

import org.apache.flink.api.common.JobID;

import java.util.ArrayList;
import java.util.List;

/**
 * The writers that are open in this process. A slot runs at most one writer of each of its job's
 * sinks, so the number of those sinks bounds the writers that share a slot.
 */
final class OpenWriters {
    private static final List<Writer> OPEN = new ArrayList<>();

    /** One open writer, of the sink whose writing operator has this id. */
    record Writer(JobID job, String operatorId) {}

    private OpenWriters() {}

    static synchronized void add(Writer writer) {
        OPEN.add(writer);
    }

    static synchronized void remove(Writer writer) {
        OPEN.remove(writer);
    }

    static synchronized int sinksOf(JobID job) {
        return (int) OPEN.stream().filter(writer -> writer.job().equals(job)).distinct().count();
    }
}
