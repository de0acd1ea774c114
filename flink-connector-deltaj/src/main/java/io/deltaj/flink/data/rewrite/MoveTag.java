package io.deltaj.flink.data.rewrite;

import io.deltaj.log.Operation;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.FileKey;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The tag in which a commit names its {@link RowMove}s, such as {@code <digest> 70,30>100 5>5}. For
 * each bin it has the live rows of the inputs and of the outputs, which are the commit's next
 * removes and next adds. The digest covers these counts and each action's path and vector, in
 * order, so the tag is void on any other list of actions.
 */
final class MoveTag {
    private static final String NAME = "deltaj.rowMoves.v1";

    private MoveTag() {}

    /** The live rows of each file of a bin, at its commit. */
    record Counts(List<Long> inputs, List<Long> outputs) {}

    static Operation write(
            Operation operation, List<Counts> bins, List<FileKey> adds, List<FileKey> removes) {
        String counts =
                bins.stream()
                        .map(bin -> join(bin.inputs()) + '>' + join(bin.outputs()))
                        .collect(Collectors.joining(" "));
        return operation.withTag(NAME, digest(counts, adds, removes) + ' ' + counts);
    }

    /** Returns no bins unless the commit has a tag that was written for these actions. */
    static List<Counts> read(CommitInfo info, List<FileKey> adds, List<FileKey> removes) {
        String[] value = info.tags().getOrDefault(NAME, "").split(" ", 2);
        if (value.length < 2 || !value[0].equals(digest(value[1], adds, removes))) {
            return List.of();
        }
        List<Counts> bins = new ArrayList<>();
        for (String bin : value[1].split(" ", -1)) {
            String[] sides = bin.split(">", -1);
            if (sides.length != 2) {
                return List.of();
            }
            try {
                bins.add(new Counts(parse(sides[0]), parse(sides[1])));
            } catch (NumberFormatException e) {
                return List.of();
            }
        }
        return bins;
    }

    private static String join(List<Long> counts) {
        return counts.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    private static List<Long> parse(String counts) {
        return counts.isEmpty()
                ? List.of()
                : Arrays.stream(counts.split(",", -1)).map(Long::valueOf).toList();
    }

    private static String digest(String counts, List<FileKey> adds, List<FileKey> removes) {
        StringBuilder text = new StringBuilder(counts);
        adds.forEach(file -> append(text.append("\n+"), file));
        removes.forEach(file -> append(text.append("\n-"), file));
        return UUID.nameUUIDFromBytes(text.toString().getBytes(StandardCharsets.UTF_8)).toString();
    }

    private static void append(StringBuilder text, FileKey file) {
        String vector = file.deletionVectorId();
        text.append(file.path()).append('\n').append(vector == null ? "" : vector);
    }
}
