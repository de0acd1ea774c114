package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.KeyStatistics;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.RangeTag;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.json.Json;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.StructField;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/**
 * A table's definition, with what it takes to find keys in its files.
 *
 * @param metadata as seen from the job's time zone
 */
@Internal
public record KeyedTable(
        DeltaLog log,
        Metadata metadata,
        ZoneId zone,
        PrimaryKey key,
        KeyReader reader,
        KeyStatistics statistics,
        RangeTag tag) {

    /** The metadata must have the key's columns. */
    public static KeyedTable of(
            DeltaLog log, Metadata stored, ZoneId zone, PrimaryKey key, KeyHasher hasher) {
        Metadata metadata = TableZone.seenFrom(zone, stored);
        return new KeyedTable(
                log,
                metadata,
                zone,
                key,
                new KeyReader(log, metadata, key, hasher),
                new KeyStatistics(log, metadata, key),
                RangeTag.of(metadata, key));
    }

    /** Returns a text that stays the same as long as keys are read from files in the same way. */
    public String identity() {
        return identityOf(metadata);
    }

    /** Whether the table still has this {@link #identity} under other metadata. */
    public boolean hasSameKeysAs(Metadata stored) {
        return key.fieldsIn(stored.schema()).isPresent()
                && identityOf(TableZone.seenFrom(zone, stored)).equals(identity());
    }

    private String identityOf(Metadata seen) {
        List<String> parts =
                new ArrayList<>(List.of(seen.id(), TableProperty.TIME_ZONE.get(seen).getId()));
        for (StructField column : key.fieldsIn(seen.schema()).orElseThrow()) {
            parts.add(seen.columns().physicalName(column));
            parts.add(column.type().toString());
            if (seen.columns().isPartition(column.name())) {
                parts.add("partition");
            }
        }
        return Json.write(parts);
    }

    /** Whether a file's tag allows keys in this range. */
    public boolean mayHold(AddFile file, HashRange range) {
        return tag.rangeOf(file).overlaps(range);
    }
}
