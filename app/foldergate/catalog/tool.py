"""What a tool is: a typed function of the caller's view and a model of its arguments."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar, get_type_hints

import mcp_types as types
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from foldergate.config.policy import Action
from foldergate.errors import Refusal
from foldergate.workspace.results import Picture
from foldergate.workspace.view import View


class Arguments(BaseModel):
    """Flat scalars only: several clients drop a tool whose schema has `anyOf` or `$ref`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, given: dict[str, Any] | None) -> Self:
        try:
            # Models send null for a parameter that they mean to leave out.
            return cls.model_validate({name: value for name, value in (given or {}).items() if value is not None})
        except ValidationError as error:
            problems = map(_describe, error.errors(include_input=False)[:5])
            message = f"{'; '.join(problems)}. Valid parameters: {', '.join(cls.model_fields)}."
            raise Refusal(message, "invalid arguments") from None

    @classmethod
    def flat_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        properties = {}
        for name, field in schema["properties"].items():
            merged = field.pop("anyOf", [{}])[0] | field
            properties[name] = {key: value for key, value in merged.items() if _is_worth_listing(key, value)}
        return {
            "type": "object",
            "properties": properties,
            "required": schema.get("required", []),
            "additionalProperties": False,
        }


def _is_worth_listing(key: str, value: Any) -> bool:
    """A model takes an empty default for granted, and never comes near a huge maximum."""
    if key == "default":
        return bool(value)
    return key != "title" and not (key == "maximum" and value >= 10**9)


def _describe(problem: ErrorDetails) -> str:
    plainer = {"extra_forbidden": "no such parameter", "missing": "required"}
    cause = plainer.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{str(problem['loc'][0])[:60]}: {cause}" if problem["loc"] else cause


Structured = dict[str, Any]  # what a tool with an output schema returns
Result = str | Picture | Structured
A = TypeVar("A", bound=Arguments)


STRING = {"type": "string"}


def object_schema(required: dict[str, Any], optional: dict[str, Any] | None = None) -> dict[str, Any]:
    """Written out in place, since some clients drop a tool whose schema has `$ref`."""
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


@dataclass(frozen=True)
class Tool:
    function: Callable[[View, Any], Result]
    arguments: type[Arguments]
    needs: tuple[Action, ...]
    quick: bool
    definition: types.Tool

    @functools.cached_property
    def changes_files(self) -> bool:
        return any(action != "read" for action in self.needs)


def tool(
    title: str,
    *,
    needs: tuple[Action, ...] = ("read",),
    destructive: bool = False,
    idempotent: bool = True,
    quick: bool = False,
    output: dict[str, Any] | None = None,
) -> Callable[[Callable[[View, A], Result]], Tool]:
    """Make a tool of a function; its docstring is what the model reads.

    A caller is offered the tool only if the policy gives them each action in `needs` somewhere. The function runs
    in a thread. A `quick` one starts on the event loop instead, and must call `view.expect_slow_work()` before
    anything that may take a millisecond. One with an `output` schema returns an object that matches it.
    """

    def make(function: Callable[[View, A], Result]) -> Tool:
        arguments = get_type_hints(function)[list(inspect.signature(function).parameters)[1]]
        definition = types.Tool(
            name=function.__name__,
            title=title,
            description=" ".join((function.__doc__ or "").split()),
            input_schema=arguments.flat_schema(),
            output_schema=output,
            annotations=types.ToolAnnotations(
                title=title,
                read_only_hint=set(needs) <= {"read"},
                destructive_hint=destructive,
                idempotent_hint=None if set(needs) <= {"read"} else idempotent,
                open_world_hint=False,
            ),
        )
        return Tool(function, arguments, needs, quick, definition)

    return make


@functools.cache
def all_tools() -> dict[str, Tool]:
    """Every tool defined in a module of the `tools` package, by name."""
    package = importlib.import_module("foldergate.catalog.tools")
    modules = [importlib.import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]
    return {
        value.definition.name: value for module in modules for value in vars(module).values() if isinstance(value, Tool)
    }
