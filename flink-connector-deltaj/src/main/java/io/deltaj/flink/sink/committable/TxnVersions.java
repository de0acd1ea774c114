package io.deltaj.flink.sink.committable;

import org.apache.flink.annotation.Internal;

import java.security.SecureRandom;

/**
 * The {@code txn} versions of a sink: a sequence number in the high bits, and in the low bits a
 * random tag of the run that assigned it. Two runs restored from one checkpoint use the same
 * sequence numbers for different rows, and only the tag tells their commits apart.
 */
@Internal
public final class TxnVersions {
    /** The version before a sink's first commit. It is never stored in a table. */
    public static final long NONE = -1;

    /** The version of the only commit of a job without checkpoints. */
    public static final long ONLY = 0;

    private static final int TAG_BITS = 28;
    private static final long TAG_MASK = (1L << TAG_BITS) - 1;

    private TxnVersions() {}

    /**
     * Returns a random tag for a new run. It differs from the tag of the version that the run
     * continues from.
     */
    public static long newTag(long last) {
        SecureRandom random = new SecureRandom();
        long tag;
        do {
            tag = random.nextLong() & TAG_MASK;
        } while (tag == 0 || tag == (last & TAG_MASK));
        return tag;
    }

    public static long next(long last, long tag) {
        return (sequence(last) + 1) << TAG_BITS | tag;
    }

    /** Returns the version that a run started from, once it has assigned {@code next}. */
    public static long inherited(long inherited, long last, long next) {
        return ofSameRun(last, next) ? inherited : last;
    }

    public static long sequence(long version) {
        return version == NONE ? 0 : version >>> TAG_BITS;
    }

    public static boolean ofSameRun(long one, long other) {
        return one != NONE && other != NONE && (one & TAG_MASK) == (other & TAG_MASK);
    }

    /** Whether a version comes after another, or takes its place in a different run. */
    public static boolean isBeyond(long version, long other) {
        return version != NONE && version != other && sequence(version) >= sequence(other);
    }

    /** Returns a version as messages show it. */
    public static String describe(long version) {
        return version == NONE
                ? "no commit"
                : "commit " + sequence(version) + " of run " + Long.toHexString(version & TAG_MASK);
    }
}
