package io.deltaj.flink.source.plan;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.offset.Offset;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.jspecify.annotations.Nullable;

/** The read cannot go on as it is configured. Flink does not restart the job, as that is futile. */
@Internal
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class ReadStoppedException extends DeltaException {
    private static final long serialVersionUID = 1L;

    public ReadStoppedException(Location table, String causeAndRemedy) {
        this("Table " + table + ": " + causeAndRemedy);
    }

    private ReadStoppedException(String message) {
        super(message);
    }

    /** The path holds another table than the one that was read, or with a null id none. */
    public static ReadStoppedException replaced(
            Location table, String readId, @Nullable String foundId) {
        return new ReadStoppedException(
                table,
                "it was %s. This job read the table with id %s, and its position means nothing in another. Start the job without state or offset."
                        .formatted(
                                foundId == null
                                        ? "deleted or is being recreated"
                                        : "recreated and now has id " + foundId,
                                readId));
    }

    /** Ends the message with an offset, ready to be pasted. */
    static ReadStoppedException at(Location table, String causeAndRemedy, Offset offset) {
        String json = offset.toJson().replace("'", "''");
        return new ReadStoppedException(
                table, causeAndRemedy + " 'scan.start-offset' = '" + json + "'");
    }

    /** Returns this error for a job that fails without having finished the earlier versions. */
    public ReadStoppedException incomplete() {
        return new ReadStoppedException(
                getMessage()
                        + ". This job has no checkpoints, so what came before is not committed:"
                        + " read that first, with 'scan.end-version'.");
    }
}
