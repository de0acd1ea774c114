package io.deltaj.flink.data.rewrite;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/**
 * The deletion of some or all rows of one data file.
 *
 * @param before the file's entry until now
 * @param after its entry with the new deletion vector, or null if the file leaves the table
 */
@Internal
public record FileDeletion(AddFile before, @Nullable AddFile after) {

    /**
     * Returns a new list of the removes of the old entries, followed by the adds of the new ones.
     */
    public static List<Action> actions(Collection<FileDeletion> deletions) {
        long now = System.currentTimeMillis();
        List<Action> actions = new ArrayList<>();
        deletions.forEach(deletion -> actions.add(deletion.before.remove(now, true)));
        actions.addAll(remaining(deletions));
        return actions;
    }

    /** Returns the new entries of the files that stay in the table. */
    public static List<AddFile> remaining(Collection<FileDeletion> deletions) {
        return deletions.stream().map(FileDeletion::after).filter(Objects::nonNull).toList();
    }

    /** Returns the decoded path, which identifies the file whatever its deletion vector. */
    public String path() {
        return before.key().path();
    }
}
