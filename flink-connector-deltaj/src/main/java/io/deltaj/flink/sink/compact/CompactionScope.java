package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.log.action.AddFile;

import java.util.Collection;
import java.util.List;

/**
 * Which of a table's files one compactor looks after. It divides them into <i>lanes</i>, whose
 * files are merged only with each other, because a merged file's range of keys spans those of its
 * inputs, and every writer in that range has to read it.
 */
interface CompactionScope {
    CompactionPolicy policy();

    /** Whether this compactor is the one in its job that should rewrite a file. */
    boolean owns(AddFile file);

    /** Returns the bins to compact now. The candidates include some that it does not own. */
    List<Bin> plan(Collection<AddFile> candidates);

    /** Whether a range is too wide to be worth keeping. That of an untagged file is. */
    static boolean isWide(HashRange range) {
        return range.last() - range.first() > HashRange.ALL.last() / 2;
    }
}
