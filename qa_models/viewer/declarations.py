"""Writes JavaScript's types and constants from Python's. Run it after changing a message."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from ..figures.field_rules import Rule
from ..figures.picture import PALETTES, PLACES, WINDOW
from ..figures.square import SquareChoice
from ..figures.standalone import MODULES
from ..options import OPTIONS
from ..support import limits
from .lessons.lesson import Lesson
from .services import services
from .state import BLANK, RULES, SHARED_OPTIONS, State

_HEADER = "// Written by `python -m qa_models.viewer.declarations`; do not edit.\n"
# Bytes and arrays of floats travel as base64.
_PLAIN: dict[type[inspect.Type], str] = {
    inspect.AnyType: "any",
    inspect.NoneType: "null",
    inspect.BoolType: "boolean",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.StrType: "string",
    inspect.BytesType: "string",
    inspect.CustomType: "string",
}


@dataclass
class OptionBox:
    """The page's box for an option that has a label. `kind` is its type in JSON."""

    name: str
    label: str
    unit: str
    kind: str
    least: float | None
    most: float | None


def _option_boxes() -> list[OptionBox]:
    boxes = []
    for name in SHARED_OPTIONS:
        schema = msgspec.json.schema(OPTIONS[name].type)
        if "title" in schema:
            value = schema.get("anyOf", [schema])[0]
            bounds = value.get("minimum"), value.get("maximum")
            boxes.append(OptionBox(name, schema["title"], schema["unit"], value["type"], *bounds))
    return boxes


def generated_files() -> dict[Path, str]:
    interfaces: dict[str, list[str]] = {}

    def field(each: inspect.Field, is_optional: bool = False) -> str:
        return f"{each.encode_name}{'?' * is_optional}: {written(each.type)}"

    def written(kind: inspect.Type) -> str:
        match kind:
            case inspect.StructType() | inspect.DataclassType():
                interfaces[kind.cls.__name__] = [field(each) for each in kind.fields]
                return kind.cls.__name__
            case inspect.Metadata():
                return written(kind.type)
            case inspect.NamedTupleType():
                return f"[{', '.join(map(field, kind.fields))}]"
            case inspect.TupleType():
                return f"[{', '.join(map(written, kind.item_types))}]"
            case inspect.CollectionType():
                return f"Array<{written(kind.item_type)}>"
            case inspect.DictType():
                return f"Record<string, {written(kind.value_type)}>"
            case inspect.UnionType():
                return " | ".join(map(written, kind.types))
            case inspect.LiteralType():
                return " | ".join(json.dumps(value) for value in kind.values)
        return _PLAIN[type(kind)]

    written(inspect.type_info(State))
    for other in (Lesson, Rule, OptionBox):
        written(inspect.type_info(other))
    interfaces["Services"] = []
    for name, service in sorted(services().items()):
        fields: Any = inspect.type_info(service.fields)
        more = "; ".join(field(each, not each.required) for each in fields.fields)
        reply = written(inspect.type_info(service.reply))
        interfaces["Services"].append(f"{name}: {{ fields: {{{more}}}; reply: {reply} }}")
    types = [
        "".join([f"export interface {name} {{\n", *(f"  {line};\n" for line in lines), "}\n"])
        for name, lines in sorted(interfaces.items())
    ]
    constants = {
        "BLANK": ('import("./messages.js").State', BLANK.to_dict()),
        "BLANK_SQUARE": (
            'import("./messages.js").SquareChoice',
            msgspec.to_builtins(SquareChoice()),
        ),
        "MOST_EDITS": ("number", limits.EDITS),
        "OPTION_BOXES": ('import("./messages.js").OptionBox[]', _option_boxes()),
        "PALETTES": ("Record<string, Record<string, string[]>>", PALETTES),
        "PLACES": ("string[]", PLACES),
        "RULES": (
            'Record<keyof import("./messages.js").State, import("./messages.js").Rule>',
            RULES,
        ),
        "WINDOW": ("number", WINDOW),
    }
    values = [
        f"/** @type {{{kind}}} */\nexport const {name} = {json.dumps(value, default=asdict)};\n"
        for name, (kind, value) in constants.items()
    ]
    return {
        MODULES / "generated" / "messages.d.ts": "".join([_HEADER, *types]),
        MODULES / "generated" / "constants.js": "".join([_HEADER, *values]),
    }


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, "utf-8")
