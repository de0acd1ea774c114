package io.deltaj.flink.data.key;

import io.deltaj.common.Internal;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.TableColumns;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tag that says in which {@link HashRange} all keys of a data file lie, so that the writers of
 * other ranges need not read the file. Its value is the range in hexadecimal, and then the key's
 * physical columns in the order in which they were hashed. A tag for other columns says nothing.
 */
@Internal
public final class RangeTag {
    /** The version stands for {@link RoutingHash} and {@link KeyEncoder} as well as the syntax. */
    private static final String NAME = "deltaj.keyRange.v1";

    private static final Pattern VALUE =
            Pattern.compile("([0-9a-f]{1,8})-([0-9a-f]{1,8}) (.+)", Pattern.DOTALL);

    private final String columns;

    private RangeTag(String columns) {
        this.columns = columns;
    }

    /** Takes a {@linkplain PrimaryKey#bind bound} key whose columns the table has. */
    public static RangeTag of(Metadata metadata, PrimaryKey key) {
        TableColumns table = metadata.columns();
        List<StructField> columns = key.columns().stream().map(table::get).toList();
        String names = Json.write(columns.stream().map(table::physicalName).toList());
        // A partition value is text, so widening it from float to double gives it another hash.
        boolean hasFloatPartition =
                columns.stream()
                        .anyMatch(
                                column ->
                                        column.type() == PrimitiveType.FLOAT
                                                && table.isPartition(column.name()));
        return new RangeTag(hasFloatPartition ? names + " float" : names);
    }

    /** Returns the range in a file's tag, if it has one for this key. */
    public Optional<HashRange> read(AddFile file) {
        Matcher value = parse(file);
        if (!value.matches() || !value.group(3).equals(columns)) {
            return Optional.empty();
        }
        long first = Long.parseLong(value.group(1), 16);
        long last = Long.parseLong(value.group(2), 16);
        return first <= last ? Optional.of(new HashRange(first, last)) : Optional.empty();
    }

    /** Returns a range that has all keys of a file, tagged or not. */
    public HashRange rangeOf(AddFile file) {
        return read(file).orElse(HashRange.ALL);
    }

    /** Returns a file's range for whichever key it is tagged, which only serves to group files. */
    public static HashRange anyRangeOf(AddFile file) {
        Matcher value = parse(file);
        return value.matches() ? new RangeTag(value.group(3)).rangeOf(file) : HashRange.ALL;
    }

    public AddFile write(AddFile file, HashRange range) {
        Map<String, String> tags = new LinkedHashMap<>(file.tags());
        tags.put(
                NAME,
                Long.toHexString(range.first())
                        + '-'
                        + Long.toHexString(range.last())
                        + ' '
                        + columns);
        return file.withTags(tags);
    }

    /** Tags a file whose rows all come from the inputs, if those are all tagged for one key. */
    public static AddFile inherit(AddFile output, List<AddFile> inputs) {
        Matcher first = parse(inputs.get(0));
        if (!first.matches()) {
            return output;
        }
        RangeTag tag = new RangeTag(first.group(3));
        HashRange hull = inputs.stream().map(tag::rangeOf).reduce(HashRange::hull).orElseThrow();
        return hull.equals(HashRange.ALL) ? output : tag.write(output, hull);
    }

    private static Matcher parse(AddFile file) {
        String value = file.tags().get(NAME);
        return VALUE.matcher(value == null ? "" : value);
    }
}
