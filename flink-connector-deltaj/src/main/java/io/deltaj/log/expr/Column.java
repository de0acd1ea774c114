package io.deltaj.log.expr;

import io.deltaj.common.Internal;

import java.util.List;

/** A column or a nested field, by its logical names in any letter case. */
@Internal
public record Column(List<String> path) implements Expression {

    public Column {
        path = List.copyOf(path);
        if (path.isEmpty()) {
            throw new IllegalArgumentException("A column needs a name.");
        }
    }

    @Override
    public String toString() {
        return SqlText.print(this);
    }
}
