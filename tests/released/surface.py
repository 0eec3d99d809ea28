"""The public surface, as one line for each thing that a program may rely on."""

import inspect

import memwarden
from memwarden.enforcement import Code
from memwarden.project.policy import Policy
from memwarden.server.http.app import build_app
from memwarden.server.http.service import Service
from memwarden.server.http.settings import Settings
from memwarden.tools.contract import LISTED
from tests.support.commands import commands


def surface(warden, results):
    lines = {f"code {code}" for code in Code}
    for tool in LISTED:
        lines |= {*_schema(f"tool {tool.name}", tool.input_schema(), {}, is_input=True)}
    for tool, result in results:
        lines |= {*_fields(f"result {tool} {result.outcome}", result.data)}
    policy = Policy.model_json_schema()
    lines |= {*_schema("policy", policy, policy["$defs"], is_input=True)}
    return lines | {*_commands(), *_routes(warden), *_python()}


def _schema(name, schema, definitions, is_input=False):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    yield f"{name} is {schema['type']}" if "type" in schema else name
    yield from (f"{name} may be {value}" for value in schema.get("enum", ()))
    if is_input and "properties" in schema:
        yield f"{name} requires only {sorted(schema.get('required', ()))}"
    parts = [(f"{name}.{key}", part) for key, part in schema.get("properties", {}).items()]
    parts += [(name, option) for option in schema.get("anyOf", ())]
    parts += [(f"{name}[]", schema.get(key)) for key in ("items", "additionalProperties")]
    for path, part in parts:
        if isinstance(part, dict):
            yield from _schema(path, part, definitions, is_input)


def _fields(name, value):
    if isinstance(value, list):
        for item in value:
            yield from _fields(f"{name}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{name}.{key}"
            yield from _fields(f"{name}.{key}", item)


def _commands():
    for name, command in commands().items():
        required = [param.opts[0] for param in command.params if param.required]
        yield f"command {name} requires only {required}"
        flags = (flag for param in command.params for flag in (*param.opts, *param.secondary_opts))
        yield from (f"command {name} {flag}" for flag in flags if flag.startswith("-"))


def _routes(warden):
    described = build_app(Service(warden, Settings())).openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            name = f"route {method.upper()} {path}"
            yield name
            yield from (f"{name} takes {taken['name']}" for taken in route.get("parameters", ()))
            reply = route["responses"].get("200", {}).get("content", {}).get("application/json", {})
            definitions = described["components"]["schemas"]
            yield from _schema(f"{name} reply", reply.get("schema", {}), definitions)


def _python():
    yield from (f"python {name}" for name in memwarden.__all__)
    yield from (f"python Result.{name}" for name in dir(memwarden.Result) if name[0] != "_")
    for function in (memwarden.Warden, memwarden.Warden.call, memwarden.Warden.close):
        names = inspect.signature(function).parameters
        yield from (f"python {function.__qualname__} takes {name}" for name in names)
