package io.deltaj.flink.sync.wire;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;

/** Gives a stream of parcels its serializer. */
@Internal
public final class ParcelType extends GenericTypeInfo<Parcel> {
    private static final long serialVersionUID = 1L;

    public ParcelType() {
        super(Parcel.class);
    }

    @Override
    public TypeSerializer<Parcel> createSerializer(SerializerConfig config) {
        return new ParcelSerializer();
    }
}
