package io.deltaj.parquet.read.page;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

/**
 * DELTA_BINARY_PACKED. It streams, where parquet-java's decoder allocates an array as long as the
 * page claims to be.
 */
final class DeltaIntegerDecoder implements ValueDecoder {
    private final PageCursor in;
    private final int miniBlocks;
    private final int miniBlockSize;

    private long deltasLeft;
    private boolean atFirst;
    private long value;

    private long minDelta;
    private int widthsAt;
    private int miniBlocksLeft;

    private int width;
    private int leftInMiniBlock;
    private long bitPosition;

    DeltaIntegerDecoder(PageCursor in) {
        this.in = in;
        int blockSize = Math.toIntExact(in.readVarLong());
        this.miniBlocks = Math.toIntExact(in.readVarLong());
        UnreadableFile.check(
                miniBlocks > 0 && blockSize >= miniBlocks, "a delta block has no values");
        this.miniBlockSize = blockSize / miniBlocks;
        int count = Math.toIntExact(in.readVarLong());
        this.atFirst = count > 0;
        this.deltasLeft = Math.max(0, count - 1L);
        this.value = in.readZigZag();
    }

    /** Creates an independent decoder at the same position. */
    DeltaIntegerDecoder(DeltaIntegerDecoder other) {
        this.in = other.in.copy();
        this.miniBlocks = other.miniBlocks;
        this.miniBlockSize = other.miniBlockSize;
        this.deltasLeft = other.deltasLeft;
        this.atFirst = other.atFirst;
        this.value = other.value;
        this.minDelta = other.minDelta;
        this.widthsAt = other.widthsAt;
        this.miniBlocksLeft = other.miniBlocksLeft;
        this.width = other.width;
        this.leftInMiniBlock = other.leftInMiniBlock;
        this.bitPosition = other.bitPosition;
    }

    /** Returns a decoder of the integers at the cursor, and moves the cursor behind them. */
    static DeltaIntegerDecoder take(PageCursor in) {
        DeltaIntegerDecoder decoder = new DeltaIntegerDecoder(in.copy());
        DeltaIntegerDecoder skipper = new DeltaIntegerDecoder(in);
        while (skipper.deltasLeft > 0) {
            skipper.nextMiniBlock();
        }
        return decoder;
    }

    @Override
    public void read(ColumnVector into, int count) {
        for (int i = 0; i < count; i++) {
            if (into instanceof LongVector longs) {
                longs.append(next());
            } else {
                ((IntVector) into).append((int) next());
            }
        }
    }

    @Override
    public void skip(int count) {
        for (int i = 0; i < count; i++) {
            next();
        }
    }

    long next() {
        if (atFirst) {
            atFirst = false;
            return value;
        } else if (leftInMiniBlock == 0) {
            nextMiniBlock();
        }
        leftInMiniBlock--;
        value += minDelta + unpack();
        return value;
    }

    private long unpack() {
        if (width == 0) {
            return 0;
        }
        int at = (int) (bitPosition >>> 3);
        int shift = (int) (bitPosition & 7);
        long bits = LittleEndian.getLong(in.bytes, at) >>> shift;
        if (shift + width > Long.SIZE) {
            bits |= (in.bytes[at + Long.BYTES] & 0xFFL) << (Long.SIZE - shift);
        }
        bitPosition += width;
        return bits & (-1L >>> (Long.SIZE - width));
    }

    private void nextMiniBlock() {
        UnreadableFile.check(deltasLeft > 0, "a page ends before its values do");
        if (miniBlocksLeft == 0) {
            minDelta = in.readZigZag();
            widthsAt = in.take(miniBlocks);
            miniBlocksLeft = miniBlocks;
        }
        miniBlocksLeft--;
        width = in.bytes[widthsAt++] & 0xFF;
        UnreadableFile.check(width <= Long.SIZE, "a bit width is over 64");
        leftInMiniBlock = (int) Math.min(miniBlockSize, deltasLeft);
        deltasLeft -= leftInMiniBlock;
        in.require(((long) leftInMiniBlock * width + 7) / 8);
        bitPosition = in.take(Math.min((long) miniBlockSize * width / 8, in.remaining())) * 8L;
    }
}
