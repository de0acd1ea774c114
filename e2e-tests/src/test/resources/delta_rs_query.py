"""Prints, as JSON, the rows that delta-rs finds for a query on the table `t`."""

import datetime as dt
import decimal
import json
import os
import struct
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def exact(scalar):
    """Returns a value in the notation of RowText."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_dictionary(kind):
        return exact(scalar.value)
    if pa.types.is_timestamp(kind):
        return scalar.cast(pa.timestamp("us", kind.tz)).value
    if pa.types.is_struct(kind):
        return [exact(scalar[i]) for i in range(kind.num_fields)]
    if pa.types.is_map(kind):
        pairs = [exact(pair) for pair in scalar.values]
        return sorted(pairs, key=lambda pair: json.dumps(pair[0], ensure_ascii=False))
    if isinstance(scalar, pa.ListScalar):
        return [exact(item) for item in scalar.values]
    value = scalar.as_py()
    if pa.types.is_float32(kind):
        return "f:%x" % struct.unpack(">I", struct.pack(">f", value))
    if isinstance(value, float):
        return "d:%x" % struct.unpack(">Q", struct.pack(">d", value))
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return "x:" + value.hex()
    if isinstance(value, dt.date):
        return (value - dt.date(1970, 1, 1)).days
    return value


path, query = sys.argv[1:]
rows = pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(query).read_all())
for row in zip(*rows.columns):
    print(json.dumps([exact(value) for value in row]))
sys.stdout.flush()
# The native runtime's threads can abort an orderly shutdown of the interpreter.
os._exit(0)
