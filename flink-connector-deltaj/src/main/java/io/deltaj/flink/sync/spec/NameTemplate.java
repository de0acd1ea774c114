package io.deltaj.flink.sync.spec;

import io.deltaj.catalog.TableName;
import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A parsed {@code sync.table-name}. It is split into database and table before the source's names
 * are put in, so a dot in those stays part of a name.
 *
 * @param database null for the catalog's default database
 */
record NameTemplate(@Nullable String database, String table) implements Serializable {
    private static final Pattern PLACEHOLDER =
            Pattern.compile("\\{\\s*(db|schema|table)\\s*}", Pattern.CASE_INSENSITIVE);

    static final NameTemplate DEFAULT = new NameTemplate("{schema}", "{table}");

    static NameTemplate parse(String text) {
        List<String> parts =
                Arrays.stream(text.replace("`", "").split("\\.", -1)).map(String::strip).toList();
        if (parts.size() > 2 || parts.contains("")) {
            throw invalid(text, "is not a table's name")
                    .remedy("Write database.table, as in '{db}.{schema}_{table}'");
        }
        if (PLACEHOLDER.matcher(text).replaceAll("").matches("(?s).*[{}$<>*].*")) {
            throw invalid(text, "has an unknown placeholder")
                    .remedy("Use {db}, {schema} and {table}");
        }
        return new NameTemplate(
                parts.size() == 2 ? parts.get(0) : null, parts.get(parts.size() - 1));
    }

    private static TableError<IllegalArgumentException> invalid(String text, String problem) {
        return SyncError.of("'%s' = '%s' %s", SyncOptions.TABLE_NAME.key(), text, problem);
    }

    boolean usesTable() {
        return PLACEHOLDER
                .matcher(database + "." + table)
                .results()
                .anyMatch(found -> TableName.fold(found.group(1)).equals("table"));
    }

    TableName apply(SourceTable source, String defaultDatabase) {
        return new TableName(
                database == null ? defaultDatabase : fill(database, source, defaultDatabase),
                fill(table, source, defaultDatabase));
    }

    /** Returns the parts of a source's name that the template uses. */
    List<String> partsOf(SourceTable source, String defaultDatabase) {
        return PLACEHOLDER
                .matcher(database + "." + table)
                .results()
                .map(found -> valueOf(found, source, defaultDatabase))
                .toList();
    }

    private static String fill(String template, SourceTable source, String defaultDatabase) {
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(
                        found -> Matcher.quoteReplacement(valueOf(found, source, defaultDatabase)));
    }

    /**
     * Sources disagree on whether the one level above a table is a db or a schema, so each stands
     * in for the other.
     */
    private static String valueOf(
            MatchResult placeholder, SourceTable source, String defaultDatabase) {
        Optional<String> db = Optional.ofNullable(source.db());
        Optional<String> schema = Optional.ofNullable(source.schema());
        return switch (TableName.fold(placeholder.group(1))) {
            case "db" -> db.or(() -> schema).orElse(defaultDatabase);
            case "schema" -> schema.or(() -> db).orElse(defaultDatabase);
            default -> source.table();
        };
    }
}
