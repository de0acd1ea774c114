package io.deltaj.flink.table.merge;

import io.deltaj.common.Spelling;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.rowlevel.MergeAction;
import io.deltaj.flink.table.merge.MergeStatement.When;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TypeWidening;

import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the columns that the clauses of a MERGE set. Under schema evolution, the table gains the
 * source's columns and nested fields that a clause sets, and their wider types if it allows that.
 */
final class MergeColumns {
    private final TableOptions options;
    private final JoinSide target;
    private final JoinSide source;
    private final StructType stored;
    private final boolean evolves;
    private final boolean widens;
    private StructType schema;

    /** A column or a nested field, with its new value. */
    record Setting(List<String> path, List<Token> value) {}

    MergeColumns(
            TableOptions options,
            Metadata table,
            JoinSide target,
            JoinSide source,
            boolean evolves) {
        this.options = options;
        this.target = target;
        this.source = source;
        this.stored = table.schema();
        this.evolves = evolves;
        this.widens = TableProperty.TYPE_WIDENING.get(table);
        this.schema = stored;
    }

    /** Returns the schema that the clauses so far give the table. New fields have no ids yet. */
    StructType schema() {
        return schema;
    }

    List<Setting> of(When clause) {
        List<Setting> settings = clause.star() ? star() : listed(clause);
        Set<List<String>> set = new HashSet<>();
        Set<List<String>> entered = new HashSet<>();
        for (Setting setting : settings) {
            List<String> path = FieldWalker.foldPath(setting.path());
            boolean overlaps = !set.add(path) || entered.contains(path);
            for (int size = 1; size < path.size(); size++) {
                overlaps |= set.contains(path.subList(0, size));
                entered.add(path.subList(0, size));
            }
            if (overlaps) {
                throw options.invalid(
                                "a clause of MERGE sets %s twice",
                                FieldWalker.display(setting.path()))
                        .remedy("Give it one value");
            }
            if (evolves && clause.action().rows() != MergeAction.Rows.NOT_MATCHED_BY_SOURCE) {
                fromSource(setting.path())
                        .ifPresent(fields -> schema = (StructType) merge(schema, fields));
            }
        }
        return settings.stream().flatMap(this::byField).toList();
    }

    /** Sets the fields of {@code ROW(...)} one by one, because Flink fails on a NULL in it. */
    private Stream<Setting> byField(Setting setting) {
        List<List<Token>> values =
                Token.at(setting.value(), 0).is("ROW")
                        ? Token.fieldsOf(setting.value())
                        : List.of();
        DataType type = stored.find(setting.path()).map(StructField::type).orElse(null);
        if (!(type instanceof StructType struct)
                || struct.size() != values.size()
                || values.contains(List.of())) {
            return Stream.of(setting);
        }
        return IntStream.range(0, values.size())
                .mapToObj(
                        i ->
                                new Setting(
                                        FieldWalker.child(setting.path(), struct.get(i).name()),
                                        values.get(i)))
                .flatMap(this::byField);
    }

    private List<Setting> star() {
        List<Setting> settings = new ArrayList<>();
        for (String column : evolves ? source.columns().getFieldNames() : stored.names()) {
            if (!source.has(column)) {
                if (stored.find(column)
                        .orElseThrow()
                        .metadata()
                        .containsKey(FieldKeys.GENERATION_EXPRESSION)) {
                    continue;
                }
                throw options.invalid(
                                "* sets every column, but the source of MERGE has no `%s`", column)
                        .remedy(
                                "Add it to the source, list the columns, or write MERGE WITH SCHEMA EVOLUTION");
            } else if (!isVirtual(column)) {
                List<String> qualified = new ArrayList<>(source.name());
                qualified.add(column);
                settings.add(
                        new Setting(
                                List.of(column),
                                Token.split(Token.quote(qualified.toArray(String[]::new)))));
            }
        }
        return settings;
    }

    private boolean isVirtual(String column) {
        return target.has(column) && stored.indexOf(column) < 0;
    }

    private List<Setting> listed(When clause) {
        boolean inserts = clause.action() == MergeAction.INSERT;
        List<List<String>> names =
                inserts && clause.columns().isEmpty()
                        ? stored.names().stream().map(List::of).toList()
                        : clause.columns();
        if (names.size() != clause.values().size()) {
            throw options.invalid(
                            "an INSERT of MERGE has %s columns and %s values",
                            names.size(), clause.values().size())
                    .remedy("Give one value for each column");
        }
        List<Setting> settings = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            List<String> path =
                    resolve(
                            names.get(i),
                            evolves
                                    && clause.action().rows()
                                            != MergeAction.Rows.NOT_MATCHED_BY_SOURCE);
            if (inserts && path.size() > 1) {
                throw options.invalid(
                                "an INSERT of MERGE cannot set the nested field %s",
                                FieldWalker.display(path))
                        .remedy("Give the whole column a ROW(...)");
            }
            settings.add(new Setting(path, clause.values().get(i)));
        }
        return settings;
    }

    private List<String> resolve(List<String> name, boolean mayAdd) {
        List<List<String>> paths = new ArrayList<>(target.withoutQualifier(name));
        paths.add(name);
        Optional<List<String>> found =
                paths.stream().filter(path -> stored.find(path).isPresent()).findFirst();
        if (found.isPresent()) {
            return found.get();
        } else if (isVirtual(paths.get(0).get(0))) {
            throw options.invalid("MERGE cannot set `%s`, which is not stored", paths.get(0).get(0))
                    .remedy("Leave it out");
        }
        return paths.stream()
                .filter(path -> mayAdd && fitsInto(path) && fromSource(path).isPresent())
                .findFirst()
                .orElseThrow(
                        () ->
                                TableError.of(
                                                options.table(),
                                                "has no column %s for MERGE to set",
                                                FieldWalker.display(paths.get(0)))
                                        .as(IllegalArgumentException::new)
                                        .remedy(
                                                "The nearest is `%s`. MERGE WITH SCHEMA EVOLUTION adds a column that the source has",
                                                Spelling.nearest(
                                                                paths.get(0).get(0), stored.names())
                                                        .orElse("")));
    }

    /** Whether the stored fields on the way to a new one are all ROWs. */
    private boolean fitsInto(List<String> path) {
        return IntStream.range(1, path.size())
                .allMatch(
                        size ->
                                stored.find(path.subList(0, size))
                                        .map(field -> field.type() instanceof StructType)
                                        .orElse(true));
    }

    /** Returns a schema with only the source's field at this path, and the ROWs around it. */
    private Optional<StructType> fromSource(List<String> path) {
        return source.columns().getFields().stream()
                .filter(field -> field.getName().equalsIgnoreCase(path.get(0)))
                .findFirst()
                .flatMap(
                        field ->
                                select(
                                        TypeMapping.toDelta(
                                                options.table().location(),
                                                new RowType(List.of(field))),
                                        path));
    }

    private static Optional<StructType> select(StructType fields, List<String> path) {
        Optional<StructField> field = fields.find(path.get(0));
        if (field.isEmpty() || path.size() == 1) {
            return field.map(StructType::of);
        }
        return field.get().type() instanceof StructType inner
                ? select(inner, path.subList(1, path.size()))
                        .map(part -> StructType.of(field.get().withType(part)))
                : Optional.empty();
    }

    /** A stored type that cannot be widened stays, and the values are cast to it. */
    private DataType merge(DataType known, DataType given) {
        if (known instanceof StructType old && given instanceof StructType now && !isUnnamed(now)) {
            List<StructField> fields = new ArrayList<>(old.fields());
            for (StructField field : now.fields()) {
                int at = old.indexOf(field.name());
                if (at < 0) {
                    fields.add(field.withNullable(true));
                } else {
                    fields.set(at, old.get(at).withType(merge(old.get(at).type(), field.type())));
                }
            }
            return new StructType(fields);
        } else if (known instanceof ArrayType old && given instanceof ArrayType now) {
            return new ArrayType(merge(old.elementType(), now.elementType()), old.containsNull());
        } else if (known instanceof MapType old && given instanceof MapType now) {
            return new MapType(
                    merge(old.keyType(), now.keyType()),
                    merge(old.valueType(), now.valueType()),
                    old.valueContainsNull());
        }
        // Flink shows a void column as a string.
        boolean replacesVoid = known == PrimitiveType.VOID && given != PrimitiveType.STRING;
        return replacesVoid || (widens && TypeWidening.isWidening(known, given)) ? given : known;
    }

    /** Whether the fields come from ROW(...), and are matched by position. */
    private static boolean isUnnamed(StructType row) {
        return row.names().stream().allMatch(name -> name.startsWith("EXPR$"));
    }

    /** Returns the schema for the sink, without void fields, which it would turn into strings. */
    RowType sinkType() {
        return TypeMapping.toFlink(schema.equals(stored) ? stored : withoutVoid(schema));
    }

    private static StructType withoutVoid(StructType struct) {
        return new StructType(
                struct.fields().stream()
                        .filter(field -> field.type() != PrimitiveType.VOID)
                        .map(
                                field ->
                                        field.type() instanceof StructType inner
                                                ? field.withType(withoutVoid(inner))
                                                : field)
                        .toList());
    }
}
