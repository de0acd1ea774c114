package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * The scope of one writer of a streaming upsert job. Every writer works out the same owner for a
 * file, from what never changes about that file.
 *
 * <p>A writer without rows does not read the log, so the others stand in for it: a bin that stays
 * due goes to the next writer that has rows. Should the owner only be slow, one of the two rewrites
 * is discarded.
 */
final class WriterShare implements CompactionScope {
    /** A bin is left to its owner for this long, and for as long as a slow copy of it takes. */
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final long SLOW_BYTES_PER_MILLI = 2000;

    private final CompactionPolicy policy;
    private final int index;
    private final int writers;
    private final LongSupplier nanoClock;
    private final AtomicLong flushes = new AtomicLong();

    /** When each due bin of another writer was first seen, by the path of its oldest file. */
    private Map<String, Moment> dueSince = Map.of();

    private enum Reach {
        ONE_WRITER,
        /** As after rescaling, or beside a job with another parallelism. */
        SEVERAL_WRITERS,
        WIDE
    }

    private record Lane(int owner, Reach reach) {}

    private record Moment(long flushes, long nanos) {}

    WriterShare(CompactionPolicy policy, int index, int writers, LongSupplier nanoClock) {
        this.policy = policy;
        this.index = index;
        this.writers = writers;
        this.nanoClock = nanoClock;
    }

    @Override
    public CompactionPolicy policy() {
        return policy;
    }

    /** Counts a flush of this writer. Any thread may call it. */
    void flushed() {
        flushes.incrementAndGet();
    }

    @Override
    public boolean owns(AddFile file) {
        return laneOf(file).owner() == index;
    }

    private Lane laneOf(AddFile file) {
        HashRange range = RangeTag.anyRangeOf(file);
        int owner = HashRange.writerOf((int) range.first(), writers);
        if (HashRange.ofWriter(owner, writers).covers(range)) {
            return new Lane(owner, Reach.ONE_WRITER);
        }
        if (!CompactionScope.isWide(range)) {
            return new Lane(owner, Reach.SEVERAL_WRITERS);
        }
        // Wide ranges all start near zero. Files that can be merged must meet at one writer.
        int hash =
                policy.isMergeable(file.size())
                        ? Bin.partitionOf(file).hashCode() + policy.tier(file.size())
                        : file.key().path().hashCode();
        return new Lane(Math.floorMod(hash, writers), Reach.WIDE);
    }

    @Override
    public List<Bin> plan(Collection<AddFile> candidates) {
        Map<Lane, List<AddFile>> lanes = new LinkedHashMap<>();
        for (AddFile file : candidates) {
            lanes.computeIfAbsent(laneOf(file), lane -> new ArrayList<>()).add(file);
        }
        Moment now = new Moment(flushes.get(), nanoClock.getAsLong());
        Map<String, Moment> stillDue = new HashMap<>();
        List<Bin> taken = new ArrayList<>();
        for (Bin bin : policy.planLanes(lanes.values())) {
            AddFile oldest = bin.files().get(0);
            int distance = Math.floorMod(index - laneOf(oldest).owner(), writers);
            Moment since = dueSince.getOrDefault(oldest.path(), now);
            stillDue.put(oldest.path(), since);
            if (distance == 0 || isOverdue(bin, distance, since, now)) {
                taken.add(bin);
            }
        }
        dueSince = stillDue;
        return taken;
    }

    /** Each writer between the owner and this one gets its chance first, at any commit interval. */
    private static boolean isOverdue(Bin bin, int distance, Moment since, Moment now) {
        Duration chance = PATIENCE.plusMillis(bin.bytes() / SLOW_BYTES_PER_MILLI);
        return now.flushes() - since.flushes() > distance
                && now.nanos() - since.nanos() >= chance.multipliedBy(distance).toNanos();
    }
}
