package io.deltaj.flink.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;

class StateCodecTest {
    private final DataOutputSerializer out = new DataOutputSerializer(16);

    @Test
    void everythingComesBackHoweverLong() throws IOException {
        StructType schema = StructType.of().add("🙂".repeat(100_000), PrimitiveType.LONG);
        Map<String, String> values = Collections.singletonMap("", null);
        List<AddFile> files = List.of(AddFile.of("a%20b", values, 1, 2));
        StateCodec.writeSchema(out, schema);
        StateCodec.writeMap(out, values);
        StateCodec.writeActions(out, files);

        DataInputDeserializer in = written();

        assertThat(StateCodec.readSchema(in)).isEqualTo(schema);
        assertThat(StateCodec.readMap(in)).isEqualTo(values);
        assertThat(StateCodec.readActions(in, AddFile.class)).isEqualTo(files);
        assertThat(in.available()).isZero();
    }

    @Test
    void damageIsAnIoExceptionAndNoHugeAllocation() throws IOException {
        for (int length : new int[] {-1, Integer.MAX_VALUE}) {
            out.clear();
            out.writeInt(length);
            assertThatIOException().isThrownBy(() -> StateCodec.readString(written()));
            assertThatIOException().isThrownBy(() -> StateCodec.readMap(written()));
        }
        out.clear();
        StateCodec.writeAction(out, AddFile.of("a", Map.of(), 1, 2));
        assertThatIOException()
                .isThrownBy(() -> StateCodec.readAction(written(), RemoveFile.class));
    }

    private DataInputDeserializer written() {
        return new DataInputDeserializer(out.getCopyOfBuffer());
    }
}
