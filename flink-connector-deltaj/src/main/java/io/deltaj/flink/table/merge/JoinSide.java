package io.deltaj.flink.table.merge;

import io.deltaj.log.schema.FieldWalker;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.List;

/**
 * The target or the source of a MERGE, as expressions see it.
 *
 * @param alias its name in the query
 * @param name what the statement calls it. Any end of this list may qualify a column
 * @param from what to select its rows from
 */
record JoinSide(String alias, List<String> name, RowType columns, String from) {
    /** Returns the paths that a qualified name may stand for, with the longest qualifier first. */
    List<List<String>> withoutQualifier(List<String> parts) {
        List<List<String>> paths = new ArrayList<>();
        for (int size = Math.min(name.size(), parts.size() - 1); size > 0; size--) {
            List<String> qualifier = name.subList(name.size() - size, name.size());
            if (FieldWalker.foldPath(parts.subList(0, size))
                    .equals(FieldWalker.foldPath(qualifier))) {
                paths.add(parts.subList(size, parts.size()));
            }
        }
        return paths;
    }

    boolean has(String column) {
        return indexOf(columns, column) >= 0;
    }

    /** Returns a column or a nested field for the query, where letter case matters. */
    String reference(List<String> path) {
        StringBuilder sql = new StringBuilder(Token.quote(alias));
        LogicalType type = columns;
        for (String part : path) {
            String spelled = part;
            if (type instanceof RowType row && indexOf(row, part) >= 0) {
                RowType.RowField field = row.getFields().get(indexOf(row, part));
                spelled = field.getName();
                type = field.getType();
            }
            sql.append('.').append(Token.quote(spelled));
        }
        return sql.toString();
    }

    private static int indexOf(RowType row, String name) {
        int exact = row.getFieldIndex(name);
        return exact >= 0
                ? exact
                : FieldWalker.foldPath(row.getFieldNames()).indexOf(FieldWalker.fold(name));
    }
}
