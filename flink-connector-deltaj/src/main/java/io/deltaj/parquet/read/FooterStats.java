package io.deltaj.parquet.read;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;
import io.deltaj.parquet.LeafStats;
import io.deltaj.parquet.read.convert.Annotation;
import io.deltaj.parquet.read.convert.LegacyCalendar;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.PageIndexes;
import io.deltaj.parquet.read.file.PageLocations;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.read.page.PhysicalType;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.parquet.CorruptStatistics;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Returns a footer's statistics in the requested types, without the bounds that cannot be trusted.
 */
final class FooterStats {
    private final FileMetaData metadata;
    private final LegacyCalendar calendar;
    private final List<Field> fields;
    private final List<@Nullable FieldReader> readers;

    FooterStats(
            CheckedFooter file,
            LegacyCalendar calendar,
            List<Field> fields,
            List<@Nullable FieldReader> readers) {
        this.metadata = file.metadata();
        this.calendar = calendar;
        this.fields = fields;
        this.readers = readers;
    }

    Optional<LeafStats> of(CheckedFooter.Group group, List<String> path) {
        return path.isEmpty() ? Optional.empty() : find(group, path, fields, readers);
    }

    /** Returns the statistics of a primitive field's pages, by their first row in the group. */
    NavigableMap<Long, LeafStats> ofPages(
            CheckedFooter.Group group, int field, PageIndexes indexes) {
        FieldType type = fields.get(field).type();
        LeafStats whole = ofField(group, type, readers.get(field)).orElseThrow();
        NavigableMap<Long, LeafStats> pages = new TreeMap<>(Map.of(0L, whole));
        if (!(readers.get(field) instanceof PrimitiveReader reader)) {
            return pages;
        }
        int column = reader.column().leaf().column();
        PageLocations locations = indexes.locations(group, column);
        if (locations == null) {
            return pages;
        }
        ColumnIndex index = indexes.bounds(group.columns().get(column), locations);
        for (int page = 0; page < locations.count(); page++) {
            LeafStats own = of(statistics(index, page), reader, type);
            pages.put(
                    locations.firstRow(page),
                    new LeafStats(
                            tighter(own.min(), whole.min(), 1, type),
                            tighter(own.max(), whole.max(), -1, type),
                            own.nullCount(),
                            whole.mayHaveNaN()));
        }
        return pages;
    }

    /** Some writers mark a page without bounds as all null, so only its count is believed. */
    private static Statistics statistics(@Nullable ColumnIndex index, int page) {
        Statistics stats = new Statistics();
        if (index != null && !index.null_pages.get(page)) {
            stats.setMin_value(index.min_values.get(page)).setMax_value(index.max_values.get(page));
        } else if (index != null && index.isSetNull_counts()) {
            stats.setNull_count(index.null_counts.get(page));
        }
        return stats;
    }

    /** A page's bound may be missing, or be cut shorter than its row group's. */
    private static @Nullable Object tighter(
            @Nullable Object page, @Nullable Object group, int inward, FieldType type) {
        return page == null || (group != null && LeafStats.compare(group, page, type) * inward > 0)
                ? group
                : page;
    }

    /** A struct can be requested several times, with other fields each time. */
    private Optional<LeafStats> find(
            CheckedFooter.Group group,
            List<String> path,
            List<Field> candidates,
            List<@Nullable FieldReader> theirReaders) {
        Optional<LeafStats> found = Optional.empty();
        for (int i = 0; i < candidates.size() && found.isEmpty(); i++) {
            Field field = candidates.get(i);
            if (!field.name().equals(path.get(0))) {
                continue;
            }
            FieldReader reader = theirReaders.isEmpty() ? null : theirReaders.get(i);
            if (path.size() == 1) {
                found = ofField(group, field.type(), reader);
            } else if (field.type() instanceof FieldType.Struct struct) {
                found =
                        find(
                                group,
                                path.subList(1, path.size()),
                                struct.fields(),
                                reader instanceof StructReader stored
                                        ? stored.children().readers()
                                        : List.of());
            }
        }
        return found;
    }

    private Optional<LeafStats> ofField(
            CheckedFooter.Group group, FieldType type, @Nullable FieldReader reader) {
        if (reader instanceof PrimitiveReader primitive) {
            Statistics given = group.chunk(primitive.column().leaf().column()).statistics;
            return Optional.of(of(given == null ? new Statistics() : given, primitive, type));
        }
        boolean primitive =
                type instanceof FieldType.Decimal
                        || (type instanceof Simple && type != Simple.VARIANT);
        return primitive
                ? Optional.of(new LeafStats(null, null, group.rowCount(), false))
                : Optional.empty();
    }

    private LeafStats of(Statistics stats, PrimitiveReader reader, FieldType type) {
        StoredField.Leaf leaf = reader.column().leaf();
        Type physical = leaf.element().type;
        boolean mayHaveNaN =
                (physical == Type.FLOAT || physical == Type.DOUBLE)
                        && !(stats.isSetNan_count() && stats.nan_count == 0);
        Object min = null;
        Object max = null;
        if (stats.isSetMin_value() && stats.isSetMax_value() && hasTypeOrder(leaf)) {
            min = bound(stats.getMin_value(), -0.0, reader, type);
            max = bound(stats.getMax_value(), 0.0, reader, type);
        } else if (stats.isSetMin() && stats.isSetMax() && hasSignedOrder(leaf)) {
            min = bound(stats.getMin(), -0.0, reader, type);
            max = bound(stats.getMax(), 0.0, reader, type);
        }
        long nulls = stats.isSetNull_count() && stats.null_count >= 0 ? stats.null_count : -1;
        return min == null || max == null || isUnreliable(min, max, leaf, type)
                ? new LeafStats(null, null, nulls, mayHaveNaN)
                : new LeafStats(min, max, nulls, mayHaveNaN);
    }

    private boolean isUnreliable(Object min, Object max, StoredField.Leaf leaf, FieldType type) {
        // A writer that compares unsigned integers as signed leaves the minimum above the maximum.
        return LeafStats.compare(min, max, type) > 0
                || (Annotation.of(leaf.element()).kind() == Annotation.Kind.INSTANT
                        && min instanceof Long micros
                        && calendar.mayReorderFrom(micros));
    }

    private boolean hasTypeOrder(StoredField.Leaf leaf) {
        Type physical = leaf.element().type;
        if (physical == Type.INT96
                || leaf.column() >= metadata.getColumn_ordersSize()
                || !metadata.column_orders.get(leaf.column()).isSet()) {
            return false;
        } else if (physical != Type.BYTE_ARRAY && physical != Type.FIXED_LEN_BYTE_ARRAY) {
            return true;
        }
        // Arrow before 4.0, which went by the name parquet-cpp, misordered decimals in bytes.
        return switch (Annotation.of(leaf.element()).kind()) {
                    case NONE, TEXT, UUID -> true;
                    case DECIMAL ->
                            !String.valueOf(metadata.created_by).startsWith("parquet-cpp version");
                    default -> false;
                }
                && !CorruptStatistics.shouldIgnoreStatistics(
                        metadata.created_by, PrimitiveTypeName.BINARY);
    }

    /** The deprecated bounds compare everything as signed, which is right only for numbers. */
    private static boolean hasSignedOrder(StoredField.Leaf leaf) {
        return switch (leaf.element().type) {
            case INT96, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> false;
            default -> Annotation.of(leaf.element()).kind() != Annotation.Kind.UNSIGNED;
        };
    }

    private static @Nullable Object bound(
            byte[] bytes, double zero, PrimitiveReader reader, FieldType type) {
        ColumnVector vector = ColumnVector.of(type);
        try {
            reader.conversion()
                    .apply(
                            PhysicalType.of(reader.column().leaf().element()).decodeBound(bytes),
                            vector);
        } catch (UnreadableFile | ArithmeticException unusable) {
            return null;
        }
        return box(vector, zero, type);
    }

    /** Boxes a bound. A stored zero may mean -0.0 or 0.0, so it is replaced by {@code zero}. */
    private static @Nullable Object box(ColumnVector vector, double zero, FieldType type) {
        if (vector instanceof FloatVector floats) {
            float value = floats.get(0) == 0 ? (float) zero : floats.get(0);
            return Float.isNaN(value) ? null : value;
        } else if (vector instanceof DoubleVector doubles) {
            double value = doubles.get(0) == 0 ? zero : doubles.get(0);
            return Double.isNaN(value) ? null : value;
        } else if (vector instanceof IntVector ints) {
            return ints.get(0);
        } else if (vector instanceof LongVector longs) {
            return longs.get(0);
        } else if (vector instanceof BooleanVector booleans) {
            return booleans.get(0);
        }
        BytesVector bytes = (BytesVector) vector;
        byte[] value = bytes.getBytes(0);
        if (type == Simple.STRING) {
            // A bound that was cut inside a character would change when it is decoded.
            return Arrays.equals(value, bytes.getString(0).getBytes(StandardCharsets.UTF_8))
                    ? value
                    : null;
        }
        return type instanceof FieldType.Decimal && value.length == 0 ? null : value;
    }
}
