package io.deltaj.flink.sink.mode;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructField;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * A set of partitions, named by the values of some of the partition columns. Values are compared
 * parsed, because engines spell one timestamp or decimal in different ways.
 */
final class PartitionSet {
    private final List<StructField> columns;
    private final ColumnMapping mapping;
    private final Metadata seen;
    private final Set<List<@Nullable String>> members = new HashSet<>();

    private PartitionSet(Metadata metadata, ZoneId zone, Collection<String> names) {
        this.columns =
                names.stream().map(name -> metadata.schema().find(name).orElseThrow()).toList();
        this.seen = TableZone.seenFrom(zone, metadata);
        this.mapping = ColumnMapping.of(metadata.configuration());
    }

    /** Returns the partitions with these values; all, if there are none. */
    static PartitionSet matching(Metadata metadata, ZoneId zone, Map<String, String> values) {
        PartitionSet partitions = new PartitionSet(metadata, zone, values.keySet());
        // The writers read a static value without regard to the session's zone.
        partitions.members.add(partitions.canonical(new ArrayList<>(values.values()), metadata));
        return partitions;
    }

    /** Returns the partitions that these files are in. */
    static PartitionSet of(Metadata metadata, ZoneId zone, List<AddFile> files) {
        PartitionSet partitions = new PartitionSet(metadata, zone, metadata.partitionColumns());
        files.forEach(file -> partitions.members.add(partitions.valuesOf(file)));
        return partitions;
    }

    boolean contains(FileAction file) {
        // An old writer's remove action has no partition values, and so may be of any partition.
        boolean unknown = file instanceof RemoveFile && file.partitionValues().isEmpty();
        return unknown ? !members.isEmpty() : members.contains(valuesOf(file));
    }

    /** Names a file's partition for a message, such as {@code (city = 'Oslo')}. */
    String describe(FileAction file) {
        List<@Nullable String> values = valuesOf(file);
        StringJoiner text = new StringJoiner(", ", "(", ")");
        for (int i = 0; i < columns.size(); i++) {
            String value = values.get(i);
            text.add(columns.get(i).name() + " = " + (value == null ? "NULL" : "'" + value + "'"));
        }
        return text.toString();
    }

    private List<@Nullable String> valuesOf(FileAction file) {
        List<@Nullable String> texts = new ArrayList<>();
        columns.forEach(
                column ->
                        texts.add(
                                PartitionValues.find(
                                        file.partitionValues(), mapping.physicalName(column))));
        return canonical(texts, seen);
    }

    private List<@Nullable String> canonical(List<@Nullable String> texts, Metadata table) {
        List<@Nullable String> values = new ArrayList<>();
        for (int i = 0; i < texts.size(); i++) {
            DataType type = columns.get(i).type();
            values.add(
                    PartitionValues.format(PartitionValues.parse(texts.get(i), type, table), type));
        }
        return values;
    }
}
