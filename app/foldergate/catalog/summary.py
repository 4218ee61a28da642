"""A project's name, version and dependencies, from the manifest at its top."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from typing import Any

from foldergate.config.values import MIB
from foldergate.errors import Refusal
from foldergate.workspace.view import View

Summary = dict[str, Any]

_LARGEST_MANIFEST = MIB
_REQUIREMENT_NAME = re.compile(r"\s*([A-Za-z0-9][A-Za-z0-9._-]*)")


def summarise(view: View) -> Summary:
    if "" in view.settings.roots:
        return _project(view, "")
    return {"projects": [{"root": entry.name} | _project(view, entry.path) for entry in view.entries("")]}


def _project(view: View, folder: str) -> Summary:
    """A manifest that names the project wins over one that only configures tools."""
    visible = {entry.name for entry in view.entries(folder)}
    found = [_read(view, folder, name) for name in _MANIFESTS if name in visible]
    best = next((one for one in found if one.get("name") or "error" in one), found[0] if found else {})
    return {"name": None, "version": None, "description": None, "dependencies": [], "devDependencies": []} | best


def _read(view: View, folder: str, name: str) -> Summary:
    path = f"{folder}/{name}" if folder else name
    try:
        with view.open(path) as file:
            if file.size > _LARGEST_MANIFEST:
                return {"source": path, "error": f"{name} is over 1 MiB; use read_file"}
            text = "".join(block for _, block in file.text().blocks())
        return {"source": path} | _MANIFESTS[name](text)
    except (Refusal, ValueError, RecursionError) as error:
        return {"source": path, "error": f"{name} cannot be read: {error}"}
    except (AttributeError, TypeError):
        return {"source": path, "error": f"{name} does not have the usual layout; use read_file"}


def _entries(listed: Iterable[Any]) -> Iterable[Any]:
    if isinstance(listed, str):
        raise TypeError("its letters would be taken for names")
    return listed


def _summary(about: dict[str, Any], dependencies: Iterable[str], dev_dependencies: Iterable[str]) -> Summary:
    return {
        **{
            key: value if isinstance(value := about.get(key), str) else None
            for key in ("name", "version", "description")
        },
        "dependencies": list(dict.fromkeys(_entries(dependencies))),
        "devDependencies": list(dict.fromkeys(_entries(dev_dependencies))),
    }


def _package_json(text: str) -> Summary:
    package = json.loads(text)
    return _summary(package, package.get("dependencies") or {}, package.get("devDependencies") or {})


def _requirement_names(requirements: Iterable[object]) -> list[str]:
    lines = (line for line in _entries(requirements) if isinstance(line, str))
    return [match[1] for line in lines if (match := _REQUIREMENT_NAME.match(line))]


def _pyproject(text: str) -> Summary:
    document = tomllib.loads(text)
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry, extras = tools.get("poetry", {}), project.get("optional-dependencies", {})
    dev_lists = [
        *document.get("dependency-groups", {}).values(),
        *(extras.get(name, []) for name in ("dev", "test", "tests")),
        tools.get("uv", {}).get("dev-dependencies", []),
        poetry.get("dev-dependencies", {}),
        *(group.get("dependencies", {}) for group in poetry.get("group", {}).values()),
    ]
    needed = project.get("dependencies") or [name for name in poetry.get("dependencies", {}) if name != "python"]
    dev_needed = [name for requirements in dev_lists for name in _requirement_names(requirements)]
    return _summary(poetry | project, _requirement_names(needed), dev_needed)


def _cargo(text: str) -> Summary:
    document = tomllib.loads(text)
    workspace = document.get("workspace", {})
    own = {key: value for key, value in document.get("package", {}).items() if isinstance(value, str)}
    tables = [document, *document.get("target", {}).values()]
    needed, dev_needed = (
        [name for table in tables for name in _entries(table.get(kind, {}))]
        for kind in ("dependencies", "dev-dependencies")
    )
    return _summary(workspace.get("package", {}) | own, needed or workspace.get("dependencies", {}), dev_needed)


def _go_mod(text: str) -> Summary:
    about, needed, block = {}, [], None
    for line in text.splitlines():
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").replace('"', "").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else None
            continue
        match [block, *words] if block else words:
            case ["module", name]:
                about["name"] = name
            case ["require", name, _] if not comment.strip().startswith("indirect"):
                needed.append(name)
    return _summary(about, needed, [])


# A Python, Rust or Go project often keeps a package.json only for its front-end tools, so that comes last.
_MANIFESTS: dict[str, Callable[[str], Summary]] = {
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "package.json": _package_json,
}
