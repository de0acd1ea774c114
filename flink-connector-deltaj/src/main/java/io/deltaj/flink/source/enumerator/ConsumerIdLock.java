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
 * One source's use of a consumer id in a job. SQL makes a source for each scan, all with the
 * options of the table. If two stored their offsets under one id, the next job would resume both at
 * the faster one's.
 */
record ConsumerIdLock(String job, String operator, String table, String consumer) {
    // The enumerators of a job share a JVM and a class loader, but have no other way to meet.
    private static final Set<ConsumerIdLock> HELD = new HashSet<>();

    /** Only its metrics' scope tells an enumerator which job and operator it belongs to. */
    static ConsumerIdLock acquire(SourceQuery query, String consumer, MetricGroup metrics) {
        Map<String, String> scope = metrics.getAllVariables();
        ConsumerIdLock claim =
                new ConsumerIdLock(
                        Objects.toString(scope.get("<job_id>")),
                        Objects.toString(scope.get("<operator_id>")),
                        query.table().toString(),
                        consumer);
        synchronized (HELD) {
            if (HELD.stream().anyMatch(claim::rivals)) {
                throw TableError.in(
                                query.table(),
                                "this job reads it twice with '%s' = '%s', and one offset cannot hold the positions of two reads",
                                DeltaOptions.SCAN_CONSUMER_ID.key(),
                                consumer)
                        .as(ReadStoppedException::new)
                        .remedy("Give each read its own id, in SQL with an OPTIONS hint");
            }
            HELD.add(claim);
        }
        return claim;
    }

    void release() {
        synchronized (HELD) {
            HELD.remove(this);
        }
    }

    private boolean rivals(ConsumerIdLock other) {
        return job.equals(other.job)
                && table.equals(other.table)
                && consumer.equals(other.consumer)
                && !operator.equals(other.operator);
    }
}
