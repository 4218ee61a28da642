"""python -m tests.benchmarks.fuzz_targets TARGET SCRATCH [libFuzzer's arguments]"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["foldergate"]):
    from foldergate.access.caller import SCOPES, Caller
    from foldergate.access.control import Call
    from foldergate.access.limiter import Bucket
    from foldergate.access.policy import Policy
    from foldergate.access.record import CallRecord
    from foldergate.access.usage import Budget
    from foldergate.catalog import arithmetic, resources
    from foldergate.config.loading import Launch
    from foldergate.disk.ignore import IgnoreRules
    from foldergate.errors import Refusal
    from foldergate.globs import Glob
    from foldergate.index import requirements, signatures
    from foldergate.index.ranked import query
    from foldergate.store.database import Store
    from foldergate.workspace.matching.matcher import Matcher
    from foldergate.workspace.paths import show
    from foldergate.workspace.view import View
    from foldergate.workspace.workspace import Workspace

FILE_TARGETS = ("documents", "containers")  # these take bytes, and the others text
HIDDEN = "not for callers"
LINES = ["foo bar", "Foo_baz 42", "un café noir", "a.b\tσ", "", "BAR-[x]", "aab", "1.2.3.4 a-b-c", "a b\tc  d"]
SIGNED = {line: signatures.turned([signatures.signature([line + "\n" * 40])]) for line in LINES}

target, scratch = sys.argv[1], Path(sys.argv[2])
root = scratch / "files"
(root / "src").mkdir(parents=True)
for name, text in {"src/a.py": "a", "odd\nname": "b", "café.txt": "c", ".env": HIDDEN, "../outside": HIDDEN}.items():
    (root / name).write_text(text)
for name, destination in {"link": "src", "out": "../outside", "secret": ".env", "loop": "loop"}.items():
    (root / name).symlink_to(destination)
settings = Launch(None, (root,), flags={"state_dir": scratch / "state"}).settings()
workspace = Workspace(settings, Store(settings))
access = Policy(settings).access(Caller("owner", "fuzz", frozenset(SCOPES)))


def paths(text):
    view = View(workspace, access, CallRecord())
    with view.open(text) as file, view.open(show(file.path)) as again:
        assert HIDDEN.encode() not in file.original(0, 100)
        assert (again.path, again.original(0, 100)) == (file.path, file.original(0, 100))


def uris(text):
    call = Call(access, CallRecord(), Bucket("user:owner", Budget(1, 1)))
    assert HIDDEN not in resources.read_resource(View(workspace, access, call.record), call, text).model_dump_json()


def expressions(text):
    assert any(sign in arithmetic.calculate(text) for sign in "=≈")


def patterns(text):
    """What is derived from a pattern must never rule out a line that the pattern matches."""
    matcher, need = Matcher(text), requirements.requirement_of(text)
    for line, matrix in SIGNED.items():
        if matcher.match_end(line, 0) is not None:
            kept = signatures.may_hold([matrix], need)
            assert kept is None or kept.any()
            assert matcher.may_match(f"{line}\n")


def globs(text):
    rules = IgnoreRules().extended("", text)
    for path in ("a", "src/a.py", "build/" + "a" * 200):
        rules.ignores(path, is_folder=False)
        Glob(text).matches(path)


def questions(text):
    """Whatever is typed is a question, so here even a refusal is a fault."""
    try:
        parsed = query.parse(text)
    except Refusal as refusal:
        raise AssertionError(text) from refusal
    assert len(parsed.words) <= query.MOST_WORDS
    assert all(number < len(parsed.words) for number in parsed.parts)


if target in globals():
    function, mutate = globals()[target], None
else:
    with atheris.instrument_imports(include=["foldergate"]):
        from tests.benchmarks import fuzz_formats
    function = getattr(fuzz_formats, target)
    mutate = fuzz_formats.mutate_file if target in FILE_TARGETS else None


def try_input(data):
    with suppress(Refusal):
        function(data if target in FILE_TARGETS else data.decode(errors="ignore"))


atheris.Setup([sys.argv[0], *sys.argv[3:]], try_input, **({"custom_mutator": mutate} if mutate else {}))
atheris.Fuzz()
