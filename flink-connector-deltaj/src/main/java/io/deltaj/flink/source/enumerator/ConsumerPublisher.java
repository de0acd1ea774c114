package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.source.offset.ConsumerStore;
import io.deltaj.flink.source.offset.Cursor;
import io.deltaj.flink.source.query.Query;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores a query's offset under its consumer id, if it has one, off the coordinator's thread. */
final class ConsumerPublisher {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerPublisher.class);

    private final Query query;
    private final SplitEnumeratorContext<?> context;
    private final ConsumerStore store;
    private @Nullable Cursor published;
    private volatile @Nullable ConsumerClaim claim;

    ConsumerPublisher(Query query, SplitEnumeratorContext<?> context) {
        this.query = query;
        this.context = context;
        this.store = new ConsumerStore(query.options().storage(), query.root());
    }

    /** Fails the job if another of its sources has the same consumer id. */
    void open() {
        query.consumerId()
                .ifPresent(id -> claim = ConsumerClaim.acquire(query, id, context.metricGroup()));
    }

    void close() {
        ConsumerClaim held = claim;
        if (held != null) {
            held.release();
        }
    }

    /** Stores the start of a job without state, so that vacuum knows of it, or fails the job. */
    void register(Cursor start) {
        write(start, true);
    }

    /** A failure leaves an older offset, which is safe, and the next checkpoint tries again. */
    void publish(Cursor cursor) {
        if (!cursor.equals(published)) {
            write(cursor, false);
        }
    }

    // Flink runs these calls on one thread, so a later offset cannot be overtaken.
    private void write(Cursor cursor, boolean required) {
        String id = query.consumerId().orElse(null);
        if (id == null) {
            return;
        }
        published = cursor;
        context.callAsync(
                () -> {
                    store.write(id, query.offsetOf(cursor));
                    return cursor;
                },
                (written, failure) -> {
                    if (failure != null && required) {
                        ExceptionUtils.rethrow(failure);
                    } else if (failure != null) {
                        published = null;
                        LOG.warn(
                                "Table {}: consumer '{}' keeps its last offset.",
                                query.root(),
                                id,
                                failure);
                    }
                });
    }
}
