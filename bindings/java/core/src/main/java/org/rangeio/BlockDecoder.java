package org.rangeio;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.apache.avro.io.Decoder;
import org.apache.avro.util.Utf8;

/**
 * Avro binary in an array that ends in {@link Native#PADDING}. The library has checked the bytes, so this only reads
 * them. A datum reader that strays meets the array's bounds, or its caller's check of {@link #position}.
 */
final class BlockDecoder extends Decoder {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);

    private byte[] bytes;
    private int position;

    void reset(byte[] bytes) {
        this.bytes = bytes;
        position = 0;
    }

    int position() {
        return position;
    }

    @Override
    public void readNull() {}

    @Override
    public boolean readBoolean() {
        return bytes[position++] == 1;
    }

    @Override
    public int readInt() {
        return (int) readLong();
    }

    /** Takes up to eight bytes in one load, with no branch on their number. */
    @Override
    public long readLong() {
        long word = (long) LONG.get(bytes, position);
        long stops = ~word & 0x8080808080808080L;
        if (stops == 0) {
            return readLongest(word);
        }
        position += (Long.numberOfTrailingZeros(stops) >>> 3) + 1;
        return unzigzag(compact(word & (stops ^ (stops - 1))));
    }

    private long readLongest(long word) {
        position += Long.BYTES;
        byte ninth = bytes[position++];
        long top = ninth >= 0 ? ninth : (ninth & 0x7f) | bytes[position++] << 7;
        return unzigzag(compact(word) | top << 56);
    }

    /** Joins the low seven bits of each byte. */
    private static long compact(long word) {
        word = (word & 0x007f007f007f007fL) | (word & 0x7f007f007f007f00L) >>> 1;
        word = (word & 0x00003fff00003fffL) | (word & 0x3fff00003fff0000L) >>> 2;
        return (word & 0x0fffffffL) | (word & 0x0fffffff00000000L) >>> 4;
    }

    private static long unzigzag(long number) {
        return (number >>> 1) ^ -(number & 1);
    }

    /** A length, count or index, which mostly takes one byte. */
    private int readSmall() {
        int first = bytes[position];
        if ((first & 0x81) != 0) {
            return Math.toIntExact(readLong());
        }
        position++;
        return first >> 1;
    }

    /** Steps over {@code length} bytes, and returns where they start. */
    private int take(int length) {
        int start = position;
        if (length < 0 || length > bytes.length - start) {
            throw new IndexOutOfBoundsException("a value of " + length + " bytes runs past the block");
        }
        position = start + length;
        return start;
    }

    /** Faster than {@code Arrays.copyOfRange}, which allows for a range that runs past the end. */
    private byte[] copy(int length) {
        int start = take(length);
        byte[] copy = new byte[length];
        System.arraycopy(bytes, start, copy, 0, length);
        return copy;
    }

    @Override
    public float readFloat() {
        float value = Float.intBitsToFloat((int) INT.get(bytes, position));
        position += Float.BYTES;
        return value;
    }

    @Override
    public double readDouble() {
        double value = Double.longBitsToDouble((long) LONG.get(bytes, position));
        position += Double.BYTES;
        return value;
    }

    @Override
    public Utf8 readString(Utf8 old) {
        int length = readSmall();
        if (old == null) {
            return new Utf8(copy(length));
        }
        System.arraycopy(bytes, take(length), old.setByteLength(length).getBytes(), 0, length);
        return old;
    }

    @Override
    public String readString() {
        return readText(readSmall());
    }

    String readText(int length) {
        return new String(bytes, take(length), length, UTF_8);
    }

    @Override
    public ByteBuffer readBytes(ByteBuffer old) {
        int length = readSmall();
        if (old == null || old.capacity() < length || old.isReadOnly()) {
            return ByteBuffer.wrap(copy(length));
        }
        int start = take(length);
        return old.clear().put(bytes, start, length).flip();
    }

    @Override
    public void readFixed(byte[] target, int start, int length) {
        System.arraycopy(bytes, take(length), target, start, length);
    }

    @Override
    public int readEnum() {
        return readSmall();
    }

    @Override
    public int readIndex() {
        return readSmall();
    }

    @Override
    public long readArrayStart() {
        return arrayNext();
    }

    @Override
    public long arrayNext() {
        int count = readSmall();
        if (count < 0) {
            readLong(); // The size of the items.
        }
        return Math.abs((long) count);
    }

    @Override
    public long readMapStart() {
        return arrayNext();
    }

    @Override
    public long mapNext() {
        return arrayNext();
    }

    @Override
    public void skipString() {
        take(readSmall());
    }

    @Override
    public void skipBytes() {
        take(readSmall());
    }

    @Override
    public void skipFixed(int length) {
        take(length);
    }

    /** The caller skips the items one by one. */
    @Override
    public long skipArray() {
        return arrayNext();
    }

    @Override
    public long skipMap() {
        return arrayNext();
    }
}
