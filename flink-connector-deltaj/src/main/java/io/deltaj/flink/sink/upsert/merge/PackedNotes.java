package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.Place;

import org.apache.flink.core.memory.MemorySegment;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Packs notes into fields of one size. Apart from their places, few of a flush's notes differ. */
final class PackedNotes {
    static final int BYTES = 24;

    private static final int NUMBER = 0;
    private static final int HAS_PLACE = 4;
    private static final int MILLIS = 8;
    private static final int OFFSET = 16;

    /** The different notes, without their places. */
    private final List<EventNote> byNumber = new ArrayList<>();

    private final Map<EventNote, Integer> numbers = new HashMap<>();

    /** Writes into bytes that are zero. */
    void write(MemorySegment segment, int at, EventNote note) {
        EventNote shared = note.at(null);
        int number = numbers.computeIfAbsent(shared, unseen -> byNumber.size());
        if (number == byNumber.size()) {
            byNumber.add(shared);
        }
        segment.putInt(at + NUMBER, number);
        Place place = note.place();
        if (place != null) {
            segment.putBoolean(at + HAS_PLACE, true);
            segment.putLong(at + MILLIS, place.millis());
            segment.putLong(at + OFFSET, place.offset());
        }
    }

    EventNote read(MemorySegment segment, int at) {
        EventNote shared = byNumber.get(segment.getInt(at + NUMBER));
        if (!segment.getBoolean(at + HAS_PLACE)) {
            return shared;
        }
        Place place = new Place(segment.getLong(at + MILLIS), segment.getLong(at + OFFSET));
        return shared.at(place);
    }

    void clear() {
        byNumber.clear();
        numbers.clear();
    }
}
