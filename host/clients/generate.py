"""Writes both clients' types from docs/schemas. With --check, only says whether they are stale.

.ci/install python clients && python3 host/clients/generate.py [--check]
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

CLIENTS = Path(__file__).resolve().parent
ROOT = CLIENTS.parents[1]
TOOLS = ROOT / ".tools"
NOTICE = "Generated from docs/schemas by host/clients/generate.py. Do not edit."


def merged_schema() -> Schema:
    """The three schemas as one, in which each kind of event is a flat object with a name.

    An event is its common fields, one of many variants, and sometimes a reference as well. The generators
    would make of that numbered types which do not narrow by `event`.
    """
    event, result, request = (
        json.loads((ROOT / f"docs/schemas/{name}.json").read_text(encoding="utf-8"))
        for name in ("event", "result", "request")
    )
    types: Schema = {}

    def define(name: str, schema: Schema) -> Schema:
        schema = {key: value for key, value in schema.items() if key not in ("$schema", "$defs", "title")}
        if types.setdefault(name, schema) != schema:
            sys.exit(f"error: the schemas have two different types called {name}")
        return {"$ref": f"#/$defs/{name}"}

    for document in (event, result, request):
        for name, schema in document["$defs"].items():
            define(name, schema)
    kinds = []
    for variant in event["oneOf"]:
        parts = [event, variant]
        if "$ref" in variant:
            parts.append(types[variant["$ref"].removeprefix("#/$defs/")])
        flat = {
            "type": "object",
            "description": variant["description"],
            "properties": {name: field for part in parts for name, field in part["properties"].items()},
            "required": [name for part in parts for name in part.get("required", [])],
        }
        kind = variant["properties"]["event"]["const"]
        kinds.append(define(kind.title().replace("_", "") + "Event", flat))
    roots = [
        define("Event", {"description": "One thing that happened in a run.", "oneOf": kinds}),
        define("Result", result),
        define("RepairRequest", request),
    ]
    return {"title": "Message", "anyOf": roots, "$defs": {n: simplified(s) for n, s in types.items()}}


def simplified(schema: Schema | bool) -> Schema | bool:
    """The same type, in the forms that both generators know."""
    if isinstance(schema, bool):
        return schema
    if "$ref" in schema:
        # Any key beside a reference makes a numbered copy of the type.
        return {"$ref": schema["$ref"]}
    simple = {key: value for key, value in schema.items() if key not in ("default", "format", "minimum")}
    for key in ("oneOf", "anyOf", "prefixItems"):
        if key in simple:
            simple[key] = [simplified(choice) for choice in simple[key]]
    for key in ("items", "additionalProperties"):
        if isinstance(simple.get(key), dict):
            simple[key] = simplified(simple[key])
    if "properties" in simple:
        simple["properties"] = {name: simplified(field) for name, field in simple["properties"].items()}
    if "prefixItems" in simple:
        simple["items"] = simple.pop("prefixItems")
    if "oneOf" in simple and all("const" in choice for choice in simple["oneOf"]):
        simple |= {"type": "string", "enum": [choice["const"] for choice in simple.pop("oneOf")]}
    return simple


def through(text: str, program: str, *arguments: str) -> str:
    return subprocess.check_output([TOOLS / program, *arguments], input=text, encoding="utf-8", cwd=CLIENTS)


def python_types(schema: str) -> str:
    options = """--input-file-type jsonschema --output-model-type typing.TypedDict --target-python-version 3.10
        --enum-field-as-literal all --use-schema-description --use-field-description --use-union-operator
        --use-standard-collections --use-tuple-for-fixed-items --no-use-closed-typed-dict --skip-root-model
        --disable-future-imports --formatters builtin --disable-warnings""".split()
    code = through(schema, "clients/bin/datamodel-codegen", *options, "--custom-file-header", f"# {NOTICE}")
    code = code.replace("from typing_extensions import", "from ._typing import")
    return through(code, "venv/bin/ruff", "format", "--no-cache", "--stdin-filename", "_types.py")


def typescript_types(schema: str) -> str:
    options = ["--no-additionalProperties", "--bannerComment", f"// {NOTICE}"]
    return through(schema, "clients/node/node_modules/.bin/json2ts", *options)


def main() -> None:
    schema = json.dumps(merged_schema())
    for path, code in (
        (CLIENTS / "python/src/mendgate/_types.py", python_types(schema)),
        (CLIENTS / "node/src/types.ts", typescript_types(schema)),
    ):
        if sys.argv[1:] != ["--check"]:
            path.write_text(code, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != code:
            sys.exit(f"error: {path.relative_to(ROOT)} is stale\nhint: run python3 host/clients/generate.py")


if __name__ == "__main__":
    main()
