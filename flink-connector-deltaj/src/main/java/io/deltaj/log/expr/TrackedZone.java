package io.deltaj.log.expr;

import java.time.ZoneId;

/** The time zone in which one expression is bound, and whether its result depends on that zone. */
final class TrackedZone {
    private final ZoneId id;
    private boolean used;

    TrackedZone(ZoneId id) {
        this.id = id;
    }

    /** Returns the zone for code whose result may be the same in all zones. */
    ZoneId id() {
        return id;
    }

    /** Returns the zone for code whose result differs between zones. */
    ZoneId use() {
        used = true;
        return id;
    }

    boolean isUsed() {
        return used;
    }
}
