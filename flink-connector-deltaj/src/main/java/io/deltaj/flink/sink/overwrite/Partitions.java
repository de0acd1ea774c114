package io.deltaj.flink.sink.overwrite;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructField;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A set of partitions, named by the values of some of the partition columns. Values are compared
 * parsed, because engines spell one timestamp or decimal in different ways.
 */
final class Partitions {
    private final List<StructField> columns;
    private final ColumnMapping mapping;
    private final Set<List<@Nullable String>> members = new HashSet<>();

    private Partitions(Metadata metadata, Collection<String> names) {
        this.columns =
                names.stream().map(name -> metadata.schema().find(name).orElseThrow()).toList();
        this.mapping = ColumnMapping.of(metadata.configuration());
    }

    /** Returns the partitions with these values; all, if there are none. */
    static Partitions matching(Metadata metadata, Map<String, String> values) {
        Partitions partitions = new Partitions(metadata, values.keySet());
        partitions.members.add(partitions.canonical(new ArrayList<>(values.values())));
        return partitions;
    }

    /** Returns the partitions that these files are in. */
    static Partitions of(Metadata metadata, List<AddFile> files) {
        Partitions partitions = new Partitions(metadata, metadata.partitionColumns());
        files.forEach(file -> partitions.members.add(partitions.valuesOf(file)));
        return partitions;
    }

    boolean contains(FileAction file) {
        // An old writer's remove action has no partition values, and so may be of any partition.
        boolean unknown = file instanceof RemoveFile && file.partitionValues().isEmpty();
        return unknown ? !members.isEmpty() : members.contains(valuesOf(file));
    }

    private List<@Nullable String> valuesOf(FileAction file) {
        List<@Nullable String> texts = new ArrayList<>();
        columns.forEach(
                column ->
                        texts.add(
                                PartitionValues.find(
                                        file.partitionValues(), mapping.physicalName(column))));
        return canonical(texts);
    }

    private List<@Nullable String> canonical(List<@Nullable String> texts) {
        List<@Nullable String> values = new ArrayList<>();
        for (int i = 0; i < texts.size(); i++) {
            DataType type = columns.get(i).type();
            values.add(PartitionValues.format(PartitionValues.parse(texts.get(i), type), type));
        }
        return values;
    }
}
