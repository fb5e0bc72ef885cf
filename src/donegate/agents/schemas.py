"""The JSON Schema of a reply, for a CLI that can hold its model to one."""

from collections.abc import Collection
from typing import Any

import msgspec

Schema = dict[str, Any]

# The rest, such as titles and docstrings, is for readers of the code, and not every provider takes it.
_KEYWORDS = ("type", "enum", "required")


def schema_of(reply: type, without: Collection[str] = ()) -> Schema:
    """In one piece, since a tool's input has to be an object at its top. `without` names fields not to ask for."""
    (top,), definitions = msgspec.json.schema_components([reply], ref_template="{name}")

    def inlined(node: Schema) -> Schema:
        if "$ref" in node:
            return inlined(definitions[node["$ref"]])
        schema = {keyword: node[keyword] for keyword in _KEYWORDS if keyword in node}
        if "enum" in node:
            schema["type"] = "string"
        if "items" in node:
            schema["items"] = inlined(node["items"])
        if "anyOf" in node:
            schema["anyOf"] = [inlined(choice) for choice in node["anyOf"]]
        if "properties" in node:
            fields = node["properties"]
            schema["properties"] = {name: inlined(fields[name]) for name in fields if name not in without}
        return schema

    return inlined(top)


def strict(schema: Schema) -> Schema:
    """As OpenAI demands it: every field is required, so an optional one may be null, and there are no others."""
    schema = dict(schema)
    if "items" in schema:
        schema["items"] = strict(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [strict(choice) for choice in schema["anyOf"]]
    if "properties" in schema:
        fields = {}
        for name, field in schema["properties"].items():
            fields[name] = strict(field)
            if name not in schema.get("required", ()):
                fields[name] = _or_null(fields[name])
        schema |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return schema


def _or_null(schema: Schema) -> Schema:
    choices = schema.get("anyOf", [schema])
    if {"type": "null"} in choices:
        return schema
    return {"anyOf": [*choices, {"type": "null"}]}


def without_nulls(fields: dict[str, object]) -> dict[str, object]:
    """An object of a strict reply, as it would be without the fields that it had to name."""
    return {name: value for name, value in fields.items() if value is not None}
