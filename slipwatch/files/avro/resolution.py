"""Avro's schema resolution, a column at a time: records that were written in one schema, as another has them."""

import pyarrow as pa

from slipwatch.files.avro.types import Schema, arrow_type, kind_of


def resolved(values: pa.Array, schema: Schema) -> pa.Array:
    """Fields are matched by name. A new one takes its default, and one that the schema lacks is dropped."""
    kind = kind_of(schema)
    if values.type == arrow_type(schema):
        return values
    if kind == "optional":
        return resolved(values, schema[1])
    if kind == "array":
        return pa.ListArray.from_arrays(values.offsets, resolved(values.values, schema["items"]), mask=values.is_null())
    if kind == "record":
        names = [field["name"] for field in schema["fields"]]
        return pa.StructArray.from_arrays(
            [_field(values, field) for field in schema["fields"]], names, mask=values.is_null()
        )
    return values.cast(arrow_type(schema))


def _field(records: pa.StructArray, field: Schema) -> pa.Array:
    if field["name"] in records.type.names:
        return resolved(records.field(field["name"]), field["type"])
    return pa.repeat(pa.scalar(field["default"], arrow_type(field["type"])), len(records))
