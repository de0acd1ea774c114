package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.log.action.AddFile;

import java.util.List;

/**
 * Chooses the files to rewrite. It must choose every file with deleted rows, because erasing a
 * record from storage relies on that. It tags the new files, so that the next run skips them.
 */
sealed interface RewriteStrategy permits BinPacking, CubeSorting {

    /** Whether {@link #plan} needs to see a file. */
    boolean isCandidate(AddFile file);

    /** Returns the bins for the candidates of one partition. */
    List<Bin> plan(List<AddFile> partition);

    RewrittenBin tag(RewrittenBin bin);
}
