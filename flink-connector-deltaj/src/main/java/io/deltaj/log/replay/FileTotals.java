package io.deltaj.log.replay;

import io.deltaj.common.Internal;
import io.deltaj.log.action.AddFile;

/** The number and size of a version's live files. */
@Internal
public record FileTotals(long files, long bytes) {
    public static final FileTotals NONE = new FileTotals(0, 0);

    public FileTotals plus(AddFile file) {
        return new FileTotals(files + 1, bytes + file.size());
    }

    @Override
    public String toString() {
        return files + " files of " + bytes + " bytes";
    }
}
