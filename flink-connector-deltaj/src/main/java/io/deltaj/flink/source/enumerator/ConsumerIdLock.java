package io.deltaj.flink.source.enumerator;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;

import org.apache.flink.metrics.MetricGroup;

import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Keeps two sources of one job from using the same consumer id on a table. SQL creates a source for
 * each scan, all with the table's options. If two stored their offsets under one id, the next job
 * would resume both at the offset of the faster one.
 */
record ConsumerIdLock(String job, String operator, String table, String consumer) {
    // Static, because a job's enumerators share nothing but their JVM and class loader.
    private static final Set<ConsumerIdLock> HELD = new HashSet<>();

    /** An enumerator can learn its job and operator only from the scope of its metrics. */
    static ConsumerIdLock acquire(SourceQuery query, String consumer, MetricGroup metrics) {
        Map<String, String> scope = metrics.getAllVariables();
        ConsumerIdLock lock =
                new ConsumerIdLock(
                        Objects.toString(scope.get("<job_id>")),
                        Objects.toString(scope.get("<operator_id>")),
                        query.table().toString(),
                        consumer);
        synchronized (HELD) {
            if (HELD.stream().anyMatch(lock::conflictsWith)) {
                throw TableError.in(
                                query.table(),
                                "this job reads it twice with '%s' = '%s', and one offset cannot hold the positions of two reads",
                                DeltaOptions.SCAN_CONSUMER_ID.key(),
                                consumer)
                        .as(ReadStoppedException::new)
                        .remedy("Give each read its own id, in SQL with an OPTIONS hint");
            }
            HELD.add(lock);
        }
        return lock;
    }

    void release() {
        synchronized (HELD) {
            HELD.remove(this);
        }
    }

    private boolean conflictsWith(ConsumerIdLock other) {
        return job.equals(other.job)
                && table.equals(other.table)
                && consumer.equals(other.consumer)
                && !operator.equals(other.operator);
    }
}
