import inspect
from typing import get_type_hints

from decode_lite import ToolSchema

TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def _schema(function, properties, required):
    parameters = {"type": "object", "properties": properties, "required": required}
    return ToolSchema(function.__name__, function.__doc__, parameters)


def _params(function):
    return inspect.signature(function).parameters.values()


def _properties(function):
    return {p.name: {"type": TYPES[p.annotation]} for p in _params(function)}


def right_signature(function):
    required = [p.name for p in _params(function) if p.default is p.empty]
    return _schema(function, _properties(function), required)


def right_hints_and_defaults(f):
    hints = {k: v for k, v in get_type_hints(f).items() if k != "return"}
    names = tuple(hints)[: f.__code__.co_argcount - len(f.__defaults__ or ())]
    return _schema(f, {k: {"type": TYPES[v], "title": k} for k, v in hints.items()}, names)


def wrong_all_required(function):
    return _schema(function, _properties(function), list(_properties(function)))


def wrong_keeps_return(function):
    properties = {k: {"type": TYPES[v]} for k, v in function.__annotations__.items()}
    return _schema(function, properties, [])


def wrong_python_names(function):
    return _schema(
        function, {p.name: {"type": p.annotation.__name__} for p in _params(function)}, []
    )


def wrong_bare_properties(function):
    return ToolSchema(function.__name__, function.__doc__, _properties(function))


def wrong_first_line(function):
    schema = right_signature(function)
    return ToolSchema(schema.name, schema.description.splitlines()[0], schema.parameters)


def wrong_requires_a_set(function):
    return _schema(
        function, _properties(function), {p.name for p in _params(function) if p.default is p.empty}
    )


def wrong_positional_only(function):
    schema, names = right_signature(function), inspect.getfullargspec(function).args
    return _schema(
        function,
        {name: _properties(function)[name] for name in names},
        schema.parameters["required"],
    )


EXPECT = {
    "wrong_all_required": "has no default",
    "wrong_keeps_return": "none for the return type",
    "wrong_python_names": "JSON's names",
    "wrong_bare_properties": "one JSON object",
    "wrong_first_line": "whole docstring",
    "wrong_requires_a_set": "no sets",
    "wrong_positional_only": "expected ['path', 'force']",
}
