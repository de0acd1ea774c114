package io.deltaj.flink.source.enumerator;

import io.deltaj.common.TableError;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Stores a query's offset under its consumer id, if it has one, off the coordinator's thread.
 *
 * <p>Each enumerator claims the id when it starts, which fences the one before: that one finds
 * another owner at its next checkpoint, and fails.
 */
final class ConsumerPublisher {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerPublisher.class);

    private final SourceQuery query;
    private final SplitEnumeratorContext<?> context;
    private final ConsumerStore store;
    private final String owner = UUID.randomUUID().toString();
    // Null until the first publication, which so also replaces any last write of a fenced job.
    private @Nullable Cursor published;
    private @Nullable Cursor restoredAt;
    private volatile @Nullable ConsumerIdLock claim;

    ConsumerPublisher(SourceQuery query, SplitEnumeratorContext<?> context) {
        this.query = query;
        this.context = context;
        this.store = new ConsumerStore(query.table().storage(), query.table().location());
    }

    /**
     * Takes the id over and, for a job without state, stores its start for vacuum and log cleanup.
     * Fails the job if that fails, or if another of its sources has the same id.
     */
    void open(Cursor start, boolean restored) {
        query.consumerId()
                .ifPresent(id -> claim = ConsumerIdLock.acquire(query, id, context.metricGroup()));
        restoredAt = restored ? start : null;
        call(
                true,
                id -> {
                    store.claim(id, owner);
                    if (!restored) {
                        store.write(id, query.offsetOf(start));
                    }
                });
    }

    /** Once a restored job's position is known, makes sure that the stored one is not ahead. */
    void greet(@Nullable Cursor unread, boolean allGreeted) {
        if (restoredAt == null) {
            return;
        }
        Cursor least = unread == null ? restoredAt : Cursor.min(restoredAt, unread);
        restoredAt = allGreeted ? null : least;
        if (allGreeted) {
            call(
                    true,
                    id -> {
                        if (store.read(id)
                                .filter(stored -> stored.offset().cursor().compareTo(least) <= 0)
                                .isEmpty()) {
                            write(id, least, true);
                        }
                    });
        }
    }

    /** A failure leaves an older offset, which is safe, and the next checkpoint tries again. */
    void publish(Cursor cursor) {
        boolean moved = !cursor.equals(published);
        published = cursor;
        call(false, id -> write(id, cursor, moved));
    }

    void close() {
        ConsumerIdLock held = claim;
        if (held != null) {
            held.release();
        }
    }

    private void write(String id, Cursor cursor, boolean moved) {
        Optional<String> current = store.owner(id);
        if (current.isPresent() && !current.get().equals(owner)) {
            throw fenced(id, cursor);
        }
        if (moved) {
            if (current.isEmpty()) {
                // The consumer was dropped under this job.
                store.claim(id, owner);
            }
            store.write(id, query.offsetOf(cursor));
        }
    }

    private ReadStoppedException fenced(String id, Cursor cursor) {
        return TableError.in(
                        query.table(),
                        "another job has started with '%s' = '%s', and the stored offset is now that job's",
                        DeltaOptions.SCAN_CONSUMER_ID.key(),
                        id)
                .as(ReadStoppedException::new)
                .remedy(
                        "If this job is still needed, give it an id of its own, and restore its state or start it with %s",
                        ReadStoppedException.startOption(query.offsetOf(cursor)));
    }

    // Flink runs these calls on one thread, so a later offset cannot be overtaken.
    private void call(boolean required, Consumer<String> action) {
        String id = query.consumerId().orElse(null);
        if (id == null) {
            return;
        }
        context.callAsync(
                () -> {
                    action.accept(id);
                    return id;
                },
                (done, failure) -> {
                    if (failure != null && (required || failure instanceof ReadStoppedException)) {
                        ExceptionUtils.rethrow(failure);
                    } else if (failure != null) {
                        published = null;
                        LOG.warn(
                                "Table {}: consumer '{}' keeps its last offset.",
                                query.table(),
                                id,
                                failure);
                    }
                });
    }
}
