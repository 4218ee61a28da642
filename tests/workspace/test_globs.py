import pytest

from foldergate.errors import Refusal
from foldergate.globs import Glob


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.py", "a.py", True),
        ("*.py", "src/deep/.a.py", True),
        ("*.py", "a.py/b", False),
        ("*.py", "a.py\n", False),
        ("src/**/*.py", "src/a.py", True),
        ("src/**/*.py", "src/x/y/a.py", True),
        ("src/*.py", "src/x/a.py", False),
        ("src/*.py", "lib/src/a.py", False),
        ("./src/*.py", "src/a.py", True),
        ("/a.py", "src/a.py", False),
        ("**/x/**/x/*", "x/x/x/a", True),
        ("*.{js,ts{,x}}", "a.tsx", True),
        ("{src/*.c,*.h}", "include/a.h", True),
        ("tests/", "pkg/tests/unit/a.py", True),
        ("rep{2020..2021}.txt", "a/rep2021.txt", True),
        ("rep{2020..2021}.txt", "a/rep2022.txt", False),
        ("{{name}}.txt", "{{name}}.txt", True),
        ("tests/", "pkg/tests", False),
        ("!*.min.js", "a.min.js", False),
        ("!vendor", "x/vendor/a.js", False),
        ("!vendor", "x/vendors/a.js", True),
        ("caf?.md", "cafe\u0301.md", True),
        ("[a-c]?.txt", "b1.txt", True),
        ("a[!x]b", "a/b", False),
        ("\\[id\\].tsx", "pages/[id].tsx", True),
    ],
)
def test_globs_select(glob, path, expected):
    assert Glob(glob).matches(path) is expected


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "glob", ["{a,b}" * 40, "a" * 2000, "[a", "{" * 1000, "a\\", "[[:odd:]]", "{1..999}" + "a" * 900]
)
def test_oversized_and_malformed_globs_are_refused(glob):
    with pytest.raises(Refusal, match="glob"):
        Glob(glob)


@pytest.mark.timeout(20)
@pytest.mark.parametrize("glob", ["*a" * 100 + "b", "**/a*/" * 40 + "b"])
def test_hostile_globs_are_answered(glob):
    assert not Glob(glob).matches("/".join(["a" * 200] * 60))
