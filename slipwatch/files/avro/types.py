"""The Avro types in use, and their Arrow counterparts."""

from typing import Any

import pyarrow as pa

Schema = Any
FIXED = {"boolean": pa.uint8(), "float": pa.float32(), "double": pa.float64()}
_PRIMITIVES = {**FIXED, "boolean": pa.bool_(), "int": pa.int32(), "long": pa.int64(), "string": pa.string()}
_PRIMITIVES["bytes"] = pa.binary()


def kind_of(schema: Schema) -> str:
    return "optional" if isinstance(schema, list) else schema if isinstance(schema, str) else str(schema["type"])


def arrow_type(schema: Schema) -> pa.DataType:
    """Times are whole milliseconds."""
    match kind_of(schema):
        case "optional":
            return arrow_type(schema[1])
        case "array":
            return pa.list_(arrow_type(schema["items"]))
        case "record":
            return pa.struct([(field["name"], arrow_type(field["type"])) for field in schema["fields"]])
        case primitive:
            return _PRIMITIVES[primitive]
