package io.deltaj.parquet.read.file;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;

/**
 * Thrown by code that cannot read a file and does not know its name. {@link #naming} adds the name.
 */
@Internal
public final class UnreadableFile extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Work on a file. */
    public interface Step<T extends @Nullable Object> {
        T run() throws IOException;
    }

    private UnreadableFile(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    public static UnreadableFile corrupt(String problem) {
        return corrupt(problem, null);
    }

    public static UnreadableFile corrupt(String problem, @Nullable Throwable cause) {
        return new UnreadableFile(
                "it is corrupt or truncated ("
                        + problem
                        + "). Restore the file from a backup, or the table to a version without"
                        + " it.",
                cause);
    }

    /** For an intact file that cannot be read as asked. The reason ends with the remedy. */
    public static UnreadableFile refused(String reason) {
        return new UnreadableFile(reason, null);
    }

    public static void check(boolean sound, String problem) {
        if (!sound) {
            throw corrupt(problem);
        }
    }

    /** Runs a step, and reports what is wrong with the file under its name. */
    public static <T extends @Nullable Object> T naming(Location file, Step<T> step)
            throws IOException {
        try {
            return step.run();
        } catch (UnreadableFile e) {
            throw e.in(file);
        } catch (EOFException e) {
            throw corrupt("it ends early", e).in(file);
        } catch (IndexOutOfBoundsException | ArithmeticException e) {
            throw corrupt("a position or number is out of range", e).in(file);
        }
    }

    private DeltaException in(Location file) {
        return new DeltaException(
                "Cannot read Parquet file " + file + ": " + getMessage(), getCause());
    }
}
