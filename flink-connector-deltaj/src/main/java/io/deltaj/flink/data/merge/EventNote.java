package io.deltaj.flink.data.merge;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Objects;

/**
 * What the merge must know about an event from a database's log, besides its row.
 *
 * @param kept the physical names of the columns that keep their stored values
 * @param place where a delete lies in the log. A put has it only if it may continue the row that
 *     the delete at the same place removed, as when a key changes
 * @param former the physical names of the columns that a kept one may have been before a rename
 */
@Internal
public record EventNote(
        List<String> kept, @Nullable Place place, IfMissing ifMissing, List<String> former) {
    /** The note of an event that needs none. */
    public static final EventNote NONE = new EventNote(List.of(), null, IfMissing.REFUSE);

    private static final long VERSION = 1;

    /** A change's time, and its offset in the log. */
    public record Place(long millis, long offset) {
        /** Time and offset must agree, because clocks step back and offsets can start anew. */
        public boolean isBefore(Place other) {
            return offset < other.offset && millis <= other.millis;
        }
    }

    /** What becomes of a put if there is no row to keep values from. */
    public enum IfMissing {
        REFUSE,
        /** The writer has copied the values that it saw into the event's row. */
        TAKE_AS_IS,
        /** The put is delivered again, after its key's delete. */
        SKIP
    }

    public EventNote(List<String> kept, @Nullable Place place, IfMissing ifMissing) {
        this(kept, place, ifMissing, List.of());
    }

    public static EventNote ofDelete(@Nullable Place place) {
        return place == null ? NONE : new EventNote(List.of(), place, IfMissing.REFUSE);
    }

    public boolean keeps() {
        return !kept.isEmpty();
    }

    public EventNote at(@Nullable Place other) {
        return new EventNote(kept, other, ifMissing, former);
    }

    public EventNote withFormer(List<String> columns) {
        return new EventNote(kept, place, ifMissing, columns);
    }

    /** Returns the note of the same event once its row has the kept values. */
    public EventNote filled() {
        return new EventNote(kept, null, IfMissing.TAKE_AS_IS, former);
    }

    /** Does what {@link MergeRule#translate} does. */
    EventNote translate(Metadata from, Metadata to) {
        return new EventNote(
                MergeRule.physicalNames(to, MergeRule.logicalNames(from, kept)),
                place,
                ifMissing,
                MergeRule.physicalNames(to, MergeRule.logicalNames(from, former)));
    }

    String text() {
        List<Long> at = place == null ? List.of() : List.of(place.millis, place.offset);
        return Json.write(
                former.isEmpty()
                        ? List.of(VERSION, kept, at, ifMissing.name())
                        : List.of(VERSION, kept, at, ifMissing.name(), former));
    }

    static EventNote parse(String text) throws IOException {
        List<?> parts = (List<?>) Objects.requireNonNull(Json.parse(text));
        if (number(parts, 0) != VERSION) {
            throw new IOException("an event's note has an unknown version");
        }
        List<?> at = (List<?>) parts.get(2);
        return new EventNote(
                names(parts, 1),
                at.isEmpty() ? null : new Place(number(at, 0), number(at, 1)),
                IfMissing.valueOf((String) parts.get(3)),
                parts.size() > 4 ? names(parts, 4) : List.of());
    }

    private static List<String> names(List<?> values, int index) {
        return ((List<?>) values.get(index)).stream().map(String.class::cast).toList();
    }

    private static long number(List<?> values, int index) {
        return ((Number) values.get(index)).longValue();
    }
}
