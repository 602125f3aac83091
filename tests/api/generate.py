"""Writes Rust that compiles only while the public API in rustdoc's JSON still holds.

usage: generate.py JSON_FOLDER OUTPUT_FOLDER

It is run once for each release; main.rs has the commands. It writes one file for each stable crate. A
construct that it does not know is an error, so that no item is left out in silence.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FORMAT_VERSION = 57
# An item that two of these export is checked under the first.
STABLE_CRATES = ["mendgate_policy", "mendgate_engine", "mendgate"]
# rustdoc lists these traits, but stable Rust cannot name them.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}
PRELUDE = {
    *("AsRef", "Box", "Clone", "Copy", "Default", "Eq", "Fn", "FnMut", "FnOnce", "From", "Future", "Into"),
    *("IntoIterator", "Iterator", "Option", "Ord", "PartialEq", "PartialOrd", "Send", "Sized", "String"),
    *("Sync", "Unpin", "Vec"),
}
# A type of an internal crate that no stable crate exports is left for the compiler to infer.
UNNAMED = "_"

Json = Any


def only(variant: Json) -> tuple[str, Json]:
    """The name and the content of one of rustdoc's enum values."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def has_unnamed(code: str) -> bool:
    return re.search(r"(?<![\w'])_(?!\w)", code) is not None


class Crate:
    """One crate's JSON, and the Rust text of the types in it."""

    def __init__(self, path: Path, public: dict[str, str]) -> None:
        self.json = json.loads(path.read_text(encoding="utf-8"))
        if self.json["format_version"] != FORMAT_VERSION:
            sys.exit(f"error: {path} is not in format {FORMAT_VERSION}; use Rust 1.95, or update this script")
        self.public = public
        # What `Self` stands for in the item that is being written.
        self.self_type = "Self"

    def item(self, id: int) -> Json:
        return self.json["index"][str(id)]

    def definition(self, id: int) -> str:
        """Where an item is defined, which may be a private module."""
        return "::".join(self.json["paths"][str(id)]["path"])

    def exports(self, module: int, prefix: str) -> Iterator[tuple[str, int]]:
        for id in self.item(module)["inner"]["module"]["items"]:
            kind, inner = only(self.item(id)["inner"])
            if kind == "use" and inner["is_glob"]:
                yield from self.exports(inner["id"], prefix)
            elif kind == "use":
                yield f"{prefix}::{inner['name']}", inner["id"]
            elif kind == "module":
                yield from self.exports(id, f"{prefix}::{self.item(id)['name']}")
            else:
                yield f"{prefix}::{self.item(id)['name']}", id

    def name(self, id: int) -> str:
        """The path by which a user names an item."""
        # rustdoc gives no path for a hidden item.
        if str(id) not in self.json["paths"]:
            return UNNAMED
        definition = self.definition(id)
        crate, *modules, name = definition.split("::")
        if crate.startswith("mendgate"):
            return self.public.get(definition, UNNAMED)
        if crate in ("core", "alloc", "std"):
            if name in PRELUDE or definition == "core::result::Result":
                return name
            return "::".join(["std", *modules[: 2 if "atomic" in modules else 1], name])
        return "::".join([crate.replace("serde_core", "serde"), *modules[:1], name])

    def path(self, path: Json) -> str:
        name = self.name(path["id"])
        if name == UNNAMED or not path["args"]:
            return name
        kind, args = only(path["args"])
        if kind == "parenthesized":
            return f"{name}({', '.join(map(self.type, args['inputs']))}){self.returns(args['output'])}"
        parts = [arg.get("lifetime") or self.type(arg["type"]) for arg in args["args"]]
        for constraint in args["constraints"]:
            parts.append(f"{constraint['name']} = {self.type(constraint['binding']['equality']['type'])}")
        return f"{name}<{', '.join(parts)}>" if parts else name

    def returns(self, output: Json) -> str:
        return f" -> {self.type(output)}" if output else ""

    def type(self, type: Json) -> str:
        kind, inner = only(type)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "primitive":
                return str(inner)
            case "generic":
                return self.self_type if inner == "Self" else str(inner)
            case "borrowed_ref":
                lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
                return f"&{lifetime}{'mut ' if inner['is_mutable'] else ''}{self.type(inner['type'])}"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "tuple":
                return f"({', '.join(map(self.type, inner))}{',' if len(inner) == 1 else ''})"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                parts = [self.path(bound["trait"]) for bound in inner["traits"]]
                parts += [inner["lifetime"]] if inner["lifetime"] else []
                if UNNAMED in parts:
                    return UNNAMED
                return f"(dyn {' + '.join(parts)})" if len(parts) > 1 else f"dyn {parts[0]}"
            case "qualified_path":
                return f"{self.type(inner['self_type'])}::{inner['name']}"
        raise NotImplementedError(kind)

    def bounds(self, bounds: Json) -> str:
        return " + ".join(self.bound(*only(bound)) for bound in bounds)

    def bound(self, kind: str, inner: Json) -> str:
        match kind:
            case "trait_bound":
                return ("?" if inner["modifier"] == "maybe" else "") + self.path(inner["trait"])
            case "outlives":
                return str(inner)
            case "use":
                return f"use<{', '.join(only(captured)[1] for captured in inner)}>"
        raise NotImplementedError(kind)

    def parameters(self, generics: Json) -> list[str]:
        """The declared lifetimes and types, with their `where` clauses folded in."""
        declared: dict[str, list[Json]] = {}
        for parameter in generics["params"]:
            _, inner = only(parameter["kind"])
            if not inner.get("is_synthetic"):
                declared[parameter["name"]] = list(inner.get("bounds", []))
        for predicate in generics["where_predicates"]:
            inner = predicate["bound_predicate"]
            # Derive macros also put bounds on concrete types, which ask nothing of a user.
            if "generic" in inner["type"]:
                declared[inner["type"]["generic"]] += inner["bounds"]
        return [f"{name}: {self.bounds(bounds)}" if bounds else name for name, bounds in declared.items()]


def angled(parameters: list[str]) -> str:
    lifetimes_first = sorted(parameters, key=lambda parameter: not parameter.startswith("'"))
    return f"<{', '.join(lifetimes_first)}>" if parameters else ""


def function(crate: Crate, path: str, inner: Json, outer: list[str]) -> str:
    """A function pointer of the released type or, where that cannot be written, a call."""
    signature = inner["sig"]
    parameters = outer + crate.parameters(inner["generics"])
    inputs = [crate.type(type) for _, type in signature["inputs"]]
    output = crate.returns(signature["output"])
    is_async = inner["header"]["is_async"]
    if inner["header"]["is_unsafe"]:
        raise NotImplementedError(path)

    # Outside a method, the lifetime that the result takes from `&self` has to be spelt out.
    if inputs and signature["inputs"][0][0] == "self" and re.match(r"&(?!')", inputs[0]):
        spelt = re.sub(r"(?<!Fn\()&(?!')", "&'this ", output).replace("'_", "'this")
        if spelt != output:
            parameters.append("'this")
            inputs[0] = "&'this " + inputs[0][1:]
            output = spelt

    text = f"({', '.join(inputs)}){output}"
    is_generic = "impl " in text or not all(parameter.startswith("'") for parameter in parameters)
    if not is_generic and not outer and not is_async and not inner["header"]["is_const"]:
        binder = f"for{angled(parameters)} " if parameters else ""
        return f"let _: {binder}fn{text} = {path};"
    if has_unnamed(text):
        return f"// {path} is not checked: it is generic, and takes a type that no stable crate exports."
    arguments = [f"a{index}" for index in range(len(inputs))]
    declared = ", ".join(f"{argument}: {type}" for argument, type in zip(arguments, inputs, strict=True))
    keyword = "const fn" if inner["header"]["is_const"] else "fn"
    call = f"{path}({', '.join(arguments)})"
    if is_async:
        keyword, call = "async fn", f"{call}.await"
    return f"{{ {keyword} call{angled(parameters)}({declared}){output} {{ {call} }} }}"


def pattern(crate: Crate, path: str, item: Json, shape: Json) -> str:
    """A match arm that checks each field's type. It has `..` only if users were not able to build it."""
    kind, inner = only(shape)
    is_open = "non_exhaustive" in item["attrs"]
    if inner is None:
        return f"{path} {{ .. }} => {{}}" if is_open else f"{path} => {{}}"
    ids = inner if kind == "tuple" else inner["fields"]
    is_open = is_open or None in ids or (kind != "tuple" and inner["has_stripped_fields"])
    fields = [crate.item(id) for id in ids if id is not None]
    names = [f"_{field['name']}" if kind == "tuple" else field["name"] for field in fields]
    bindings = [f"{name[1:]}: {name}" if kind == "tuple" else name for name in names]
    types = [re.sub(r"'(?!static)\w+", "'_", crate.type(field["inner"]["struct_field"])) for field in fields]
    checks = [f"            is::<{type}>({name});\n" for name, type in zip(names, types, strict=True)]
    body = f"{{\n{''.join(checks)}        }}" if checks else "{}"
    return f"{path} {{ {', '.join(bindings + ['..'] * is_open)} }} => {body}"


def implementation(crate: Crate, inner: Json) -> tuple[str, str, list[str]] | None:
    """The type, trait and generics of an `impl` that is a promise of the crate's own."""
    trait = inner["trait"]
    if inner["blanket_impl"] or inner["is_negative"] or trait["path"] in UNSTABLE_TRAITS:
        return None
    type = crate.type(inner["for"])
    bound = crate.path(trait)
    for member in map(crate.item, inner["items"]):
        if "assoc_type" in member["inner"]:
            binding = f"{member['name']} = {crate.type(member['inner']['assoc_type']['type'])}"
            bound = f"{bound[:-1]}, {binding}>" if bound.endswith(">") else f"{bound}<{binding}>"
    if has_unnamed(f"{type} {bound}"):
        return None
    types = [parameter for parameter in crate.parameters(inner["generics"]) if not parameter.startswith("'")]
    type, bound = (re.sub(r"'\w+", "'static", text) for text in (type, re.sub(r"&(?!')", "&'_ ", bound)))
    return type, bound, types


def implementations(crate: Crate, path: str, ids: list[int]) -> Iterator[str]:
    traits: dict[str, list[str]] = {}
    for inner in (crate.item(id)["inner"]["impl"] for id in ids):
        crate.self_type = crate.type(inner["for"])
        if inner["trait"] is None:
            outer = crate.parameters(inner["generics"])
            for member in map(crate.item, inner["items"]):
                yield value(crate, f"{path}::{member['name']}", member, outer)
        elif found := implementation(crate, inner):
            type, bound, generics = found
            if generics:
                names = ", ".join(parameter.split(":")[0] for parameter in generics)
                yield f"{{ fn check<{names}, Checked: {bound}>() {{}}"
                yield f"  fn holds{angled(generics)}() {{ check::<{names}, {type}>() }} }}"
            else:
                traits.setdefault(type, []).append(bound)
    for type, bounds in traits.items():
        yield f"implements!({type}: {' + '.join(sorted(bounds))});"


def value(crate: Crate, path: str, item: Json, outer: list[str]) -> str:
    kind, inner = only(item["inner"])
    match kind:
        case "function":
            return function(crate, path, inner, outer)
        case "constant" | "assoc_const":
            return f"const _: {crate.type(inner['type'])} = {path};"
    raise NotImplementedError(kind)


def data_type(crate: Crate, path: str, item: Json) -> Iterator[str]:
    kind, inner = only(item["inner"])
    if kind == "struct":
        arms = [pattern(crate, path, item, inner["kind"])]
    else:
        variants = map(crate.item, inner["variants"])
        arms = [pattern(crate, f"{path}::{v['name']}", v, v["inner"]["variant"]["kind"]) for v in variants]
        arms += ["_ => {}"] * ("non_exhaustive" in item["attrs"])
    yield f"let _ = |value: &{path}| match value {{"
    yield from (f"    {arm}" for arm in arms)
    yield "};"
    yield from implementations(crate, path, inner["impls"])


def trait(crate: Crate, path: str, item: Json) -> Iterator[str]:
    """Implements it twice: with only the methods that were required, and with all of them."""
    inner = item["inner"]["trait"]
    members = [crate.item(id) for id in inner["items"]]
    types = {m["name"]: m["inner"]["assoc_type"]["bounds"] for m in members if "assoc_type" in m["inner"]}
    generics = angled([f"{name}: {crate.bounds(bounds)}" for name, bounds in types.items()])
    crate.self_type = "Self"
    for implementer in ("Required", "Every"):
        yield f"struct {implementer}<T>(fn() -> T);"
        yield f"impl{generics} {path} for {implementer}<({''.join(f'{name},' for name in types)})> {{"
        yield from (f"    type {name} = {name};" for name in types)
        for member in members:
            if member["name"] in types:
                continue
            method = member["inner"]["function"]
            if implementer == "Every" or not method["has_body"]:
                inputs = [
                    f"{'self' if name == 'self' else '_'}: {crate.type(type)}"
                    for name, type in method["sig"]["inputs"]
                ]
                name = member["name"] + angled(crate.parameters(method["generics"]))
                output = crate.returns(method["sig"]["output"])
                body = "std::future::pending()" if "impl Future" in output else "unreachable!()"
                yield f"    fn {name}({', '.join(inputs)}){output} {{ {body} }}"
        yield "}"
    if inner["bounds"]:
        yield f"fn supertraits<T: {path}>() {{ implements!(T: {crate.bounds(inner['bounds'])}); }}"
    if inner["is_dyn_compatible"]:
        yield f"let _: &dyn {path};"
    yield from implementations(crate, path, inner["implementations"])


def checks(crate: Crate, path: str, item: Json) -> Iterator[str]:
    match only(item["inner"])[0]:
        case "struct" | "enum":
            yield from data_type(crate, path, item)
        case "trait":
            yield from trait(crate, path, item)
        case "macro":
            yield f"use {path} as _;"
        case _:
            yield value(crate, path, item, [])


def main(source: Path, target: Path) -> None:
    public: dict[str, str] = {}
    crates = {path.stem: Crate(path, public) for path in sorted(source.glob("mendgate*.json"))}
    items = {
        crate.definition(int(id)): (crate, crate.item(id))
        for crate in crates.values()
        for id, summary in crate.json["paths"].items()
        if summary["crate_id"] == 0 and id in crate.json["index"]
    }
    exports: dict[str, list[tuple[str, str]]] = {}
    for name in STABLE_CRATES:
        crate = crates[name]
        exports[name] = sorted((p, crate.definition(id)) for p, id in crate.exports(crate.json["root"], name))
        for path, definition in exports[name]:
            public.setdefault(definition, path)

    target.mkdir(parents=True, exist_ok=True)
    for name in STABLE_CRATES:
        blocks = [f"// The released API of `{name}`, as generate.py wrote it. Do not edit.\n"]
        for path, definition in exports[name]:
            if definition in exports:
                lines = [f"use {path}::{{{', '.join(p.split('::', 1)[1] for p, _ in exports[definition])}}};"]
            elif public[definition] != path:
                lines = [f"let _ = |value: &{path}| is::<{public[definition]}>(value);"]
            else:
                crate, item = items[definition]
                lines = list(checks(crate, path, item))
            body = "".join(f"    {line}\n" for line in lines)
            blocks.append(f"fn {path.replace('::', '_')}() {{\n{body}}}\n")
        (target / f"{name}.rs").write_text("\n".join(blocks), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
