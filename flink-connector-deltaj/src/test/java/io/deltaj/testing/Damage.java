package io.deltaj.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;

/** Feeds a parser seeded, damaged copies of sound bytes. */
public record Damage(byte[] sound, long seed, int copies) {
    private static final long MAX_ALLOCATION = 32 << 20;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Multiplies the number of copies, for a longer search than the build's. */
    private static final int FACTOR = Integer.getInteger("deltaj.damage.factor", 1);

    /** Reads one copy, and may assert on what it read. */
    public interface Parser {
        void parse(byte[] damaged) throws Exception;
    }

    /**
     * Asserts that each copy parses or is refused with this exception and these words, that some
     * are refused, and that none takes much memory.
     */
    public void feed(Parser parser, Class<? extends Exception> refusal, String... words) {
        try {
            parser.parse(sound.clone());
        } catch (Exception e) {
            throw new AssertionError("The sound bytes are refused", e);
        }
        Random random = new Random(seed);
        int refused = 0;
        for (int copy = 0; copy < copies * FACTOR; copy++) {
            String name = "copy " + copy + " of seed " + seed;
            byte[] damaged = next(random);
            long before = THREADS.getCurrentThreadAllocatedBytes();
            try {
                parser.parse(damaged);
            } catch (Exception e) {
                String message = String.valueOf(e.getMessage());
                if (!refusal.isInstance(e) || !Arrays.stream(words).allMatch(message::contains)) {
                    throw new AssertionError("The error for " + name + " is not clear", e);
                }
                refused++;
            }
            assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
                    .as("bytes allocated for " + name)
                    .isLessThan(MAX_ALLOCATION);
        }
        assertThat(refused).as("refused copies").isGreaterThan(copies * FACTOR / 10);
    }

    private byte[] next(Random random) {
        byte[] bytes = sound.clone();
        int at = random.nextInt(bytes.length);
        int span = Math.min(1 + random.nextInt(16), bytes.length - at);
        switch (random.nextInt(10)) {
            case 0, 1, 2 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 3, 4 -> bytes[at] += (byte) (1 + random.nextInt(255));
            // Huge numbers: of variable length, and of four bytes in either order.
            case 5 -> plant(bytes, at, -2, -1, -1, -1, random.nextInt(8));
            case 6 -> plant(bytes, at, 0x7F, -1, -1, 0x7F);
            case 7 -> Arrays.fill(bytes, at, at + span, (byte) 0);
            case 8 ->
                    System.arraycopy(
                            sound, random.nextInt(bytes.length - span + 1), bytes, at, span);
            default -> bytes = Arrays.copyOf(bytes, at);
        }
        return bytes;
    }

    private static void plant(byte[] bytes, int at, int... values) {
        for (int i = 0; i < values.length && at + i < bytes.length; i++) {
            bytes[at + i] = (byte) values[i];
        }
    }
}
