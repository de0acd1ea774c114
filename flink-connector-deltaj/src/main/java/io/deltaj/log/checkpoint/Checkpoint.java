package io.deltaj.log.checkpoint;

import io.deltaj.common.Internal;
import io.deltaj.log.files.LogFile;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The files of one complete checkpoint, apart from its sidecars. */
@Internal
public record Checkpoint(long version, List<LogFile> files) {

    /**
     * Picks the complete checkpoints from a listing, oldest first. An empty file counts as
     * unfinished.
     */
    public static List<Checkpoint> completeIn(List<LogFile> listing) {
        record Group(long version, long parts) {}
        List<Checkpoint> complete = new ArrayList<>();
        Map<Group, List<LogFile>> groups = new LinkedHashMap<>();
        for (LogFile file : listing) {
            if (file.kind() != LogFile.Kind.CHECKPOINT || file.size() == 0) {
                continue;
            }
            List<LogFile> parts =
                    file.parts() == 1
                            ? new ArrayList<>()
                            : groups.computeIfAbsent(
                                    new Group(file.version(), file.parts()),
                                    group -> new ArrayList<>());
            parts.add(file);
            if (parts.size() == file.parts()) {
                complete.add(new Checkpoint(file.version(), List.copyOf(parts)));
            }
        }
        return complete;
    }
}
