"""Write names.txt and commands.json. Run it in a checkout of the release; see README.md."""

import argparse
import ast
import inspect
import json
import re
import sys
from importlib import import_module
from pathlib import Path

BUNDLED = ("course/projects/", "evals/tasks/")


def modules():
    for path in sorted(Path("decode_lite").rglob("*.py")):
        is_in_package = all((up / "__init__.py").exists() for up in path.parents[:-1])
        if is_in_package and not any(folder in path.as_posix() for folder in BUNDLED):
            yield ".".join(path.with_suffix("").parts).removesuffix(".__init__"), path


def what_readers_see():
    texts = [Path("README.md").read_text("utf-8")]
    for folder in ("docs", "solutions", "labs", "notebooks"):
        for path in sorted(Path(folder).rglob("*")):
            if path.suffix == ".ipynb":
                cells = json.loads(path.read_bytes())["cells"]
                texts += ["".join(cell["source"]) for cell in cells]
            elif path.suffix in (".md", ".py", ".sh"):
                texts.append(path.read_text("utf-8"))
    return "\n\n".join(texts)


def imported(text):
    """Each (module, name) that the text imports or spells out in full."""
    for module, names in re.findall(r"from (decode_lite[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        yield from ((module, each.split()[0]) for each in re.findall(r"\w[\w ]*", names))
    yield from re.findall(r"\b(decode_lite[\w.]*)\.(\w+)", text)


def defined(body):
    """The public names that these statements bind, imports aside."""
    for node in body:
        targets = [getattr(node, "target", None), *getattr(node, "targets", [])]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for each in (each for target in filter(None, targets) for each in ast.walk(target)):
                if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
                    yield each.id, node


def members(node):
    yield from (name for name, _ in defined(node.body))
    for each in ast.walk(node):
        is_stored = isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)
        if is_stored and ast.unparse(each.value) == "self":
            yield each.attr


def parameters(value):
    """Such as `(a, b=, *, c=)`, where `=` marks a parameter that has a default."""
    if not (inspect.isroutine(value) or inspect.isclass(value)):
        return ""
    constructor = value.__init__ if inspect.isclass(value) else value
    is_ours = getattr(value, "__module__", "").startswith("decode_lite")
    is_inherited = not getattr(constructor, "__module__", "").startswith("decode_lite")
    if not is_ours or (is_inherited and not hasattr(value, "_fields")):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=0", "=")


def name_lines():
    text = what_readers_see()
    pairs = set(imported(text))
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    for name, path in modules():
        yield name
        if name.endswith("__main__"):
            continue
        module = import_module(name)
        nodes = dict(defined(ast.parse(path.read_bytes()).body))
        offered = {*getattr(module, "__all__", ()), *(n for m, n in pairs if m == name)}
        if path.relative_to("decode_lite").as_posix() in text:
            offered |= quoted & set(nodes)
        for each in sorted(n for n in offered | set(nodes) if n in offered or n[0] != "_"):
            if not hasattr(module, each) or inspect.ismodule(value := getattr(module, each)):
                continue
            yield f"{'+' if each in offered else ' '} {each}{parameters(value)}"
            if isinstance(nodes.get(each), ast.ClassDef):
                for member in sorted({m for m in members(nodes[each]) if m[0] != "_"}):
                    yield f"  {each}.{member}{parameters(getattr(value, member, None))}"


def commands(parser, words=()):
    """Each command's flags and arguments, by the words that lead to it."""
    found = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, child in action.choices.items():
                yield from commands(child, (*words, word))
        elif "-h" not in action.option_strings:
            place = f"#{sum(each[0] == '#' for each in found)}"
            name = next(iter(action.option_strings), place)
            facts = {
                "nargs": action.nargs,
                "type": getattr(action.type, "__name__", None),
                "choices": action.choices and list(action.choices),
                "default": parser.get_default(action.dest),
                "const": action.const,
                "required": action.required or None,
                "repeats": isinstance(action, argparse._AppendAction) or None,
            }
            found[name] = {key: fact for key, fact in facts.items() if fact is not None}
    yield " ".join(words), found


if __name__ == "__main__":
    from decode_lite.cli.parser import build_parser

    out = Path(sys.argv[1])
    (out / "names.txt").write_text("\n".join(name_lines()) + "\n", "utf-8")
    rows = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in commands(build_parser()))
    (out / "commands.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")
