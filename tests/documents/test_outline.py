import itertools
import re
import textwrap
from pathlib import Path

import pytest

import foldergate
from foldergate.formats.outline import enclosing, outline
from foldergate.formats.sections import innermost

# For each file: its text, its outline, and the name for the line that holds HERE.
SAMPLES = {
    "a.py": (
        '''
        class Request(Base):
            @cached(
                size=1,
            )
            async def body(
                self,
            ):
                text = """
        def not_code():
        """
                if text:
                    return HERE

            def one(self): pass
        ''',
        "1-14 class Request\n  2-12 async def body\n  14-14 def one",
        "Request.body 2-12",
    ),
    "a.jsx": (
        """
        export const Card = ({
          title,
        }) => {
          return <h1>{HERE}</h1>
        }
        class Store {
          #load() {}
        }
        Store.prototype.save = function save() {}
        describe("Store", () => {})
        """,
        "1-5 function Card\n6-8 class Store\n  7-7 method #load\n"
        '9-9 function Store.prototype.save\n10-10 describe "Store"',
        "Card 1-5",
    ),
    "a.ts": (
        """
        interface Shape { area(): number }
        type Id = string;
        export abstract class Box<T> {
          @Input()
          open(key: Id): void {
            <T>HERE;
          }
        }
        """,
        "1-1 interface Shape\n  1-1 method area\n2-2 type Id\n3-8 class Box\n  4-7 method open",
        "Box.open 4-7",
    ),
    "a.tsx": (
        "export default function Page(p: Props) {\n  return <p>{HERE}</p>;\n}\n",
        "1-3 function Page",
        "Page 1-3",
    ),
    "a.go": (
        "package a\n\ntype List[T any] struct{}\n\nfunc (l *List[T]) Push(v T) {\nagain:\n\tHERE()\n}\n",
        "3-3 type List\n5-8 func List.Push",
        "List.Push 5-8",
    ),
    "a.rs": (
        """
        struct Pool<T>(T);
        impl<T> Drop for Pool<T>
        where
            T: Send,
        {
            #[inline]
            fn drop(&mut self) {
                HERE();
            }
        }
        """,
        "1-1 struct Pool\n2-10 impl Drop for Pool<T>\n  6-9 fn drop",
        "Pool::drop 6-9",
    ),
    "A.java": (
        """
        public class Shop {
            Shop() {}
            @Override
            public String name() {
                try {
                    return HERE;
                } finally {
                }
            }
            record Item(int id) {}
        }
        """,
        "1-11 class Shop\n  2-2 constructor Shop\n  3-9 method name\n  10-10 record Item",
        "Shop.name 3-9",
    ),
    "a.c": (
        """
        struct point { int x; };
        typedef int (*handler)(void);
        static char *
        name_of(struct point *p)
        {
        #ifdef DEBUG
            log(p);
        #endif
        out:
            return HERE;
        }
        """,
        "1-1 struct point\n2-2 typedef handler\n3-11 function name_of",
        "name_of 3-11",
    ),
    "a.h": (
        """
        namespace db {
        class DB_EXPORT Table : public Base {
         public:
          ~Table();
          template <typename T>
          T& get(int key) const {
            return HERE;
          }
        };
        void Table::put() {}
        }
        """,
        "1-11 namespace db\n  2-9 class Table\n    4-4 function ~Table\n"
        "    5-8 function get\n  10-10 function Table::put",
        "Table::get 5-8",
    ),
    "a.cs": (
        """
        namespace Shop
        {
            public class Cart
            {
                public int Count { get; }

                [Obsolete]
                public void Add(int id)
                {
                    HERE();
                }
            }
        }
        """,
        "1-13 namespace Shop\n  3-12 class Cart\n    5-5 property Count\n    7-11 method Add",
        "Cart.Add 7-11",
    ),
    "a.rb": (
        "module Shop\n  class Cart\n    def self.load(id)\n      @id = HERE\n"
        "    rescue\n      nil\n    end\n  end\nend\n",
        "1-9 module Shop\n  2-8 class Cart\n    3-7 def self.load",
        "Shop.Cart.load 3-7",
    ),
    "a.md": (
        "---\ntitle: x\n---\n# Guide\n```sh\n# a comment\n```\n<!--\n# hidden\n-->\n"
        "Set up\n------\nHERE\n\n---\n# End\n",
        "4-15 # Guide\n  11-15 ## Set up\n16-16 # End",
        "Set up 11-15",
    ),
}


def source(name):
    return textwrap.dedent(SAMPLES[name][0]).lstrip("\n")


def every_line(text):
    lines = text.splitlines(keepends=True)
    return list(zip(range(1, len(lines) + 1), itertools.accumulate(map(len, lines), initial=0), strict=False))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_outline_gives_each_definition_with_its_lines(shared_site, client, name, encoding, line_end):
    shared_site.write({name: source(name).replace("\n", line_end).encode(encoding)})
    assert client.ok("outline_file", file_path=name) == SAMPLES[name][1]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_line_is_named_after_the_definition_around_it(name, line_end):
    text = source(name).replace("\n", line_end).encode()
    assert enclosing(name, text, every_line(text))[text.count(b"\n", 0, text.index(b"HERE"))] == SAMPLES[name][2]


def test_names_from_the_blocks_around_a_line_agree_with_a_full_parse_of_this_project():
    for path in sorted(Path(foldergate.__file__).parent.glob("workspace/**/*.py")):
        text = path.read_bytes()
        sections, lines = outline(path.name, text).sections, text.split(b"\n")
        hits = [(number, offset) for number, offset in every_line(text) if lines[number - 1].strip()[:1] not in b"#"]
        expected = [innermost(sections, number) for number, _ in hits]
        assert enclosing(path.name, text, hits) == [s and f"{s.label} {s.first}-{s.last}" for s in expected], path


@pytest.mark.parametrize("name", SAMPLES)
def test_broken_source_never_raises(name):
    whole = source(name).encode()
    for cut in range(0, len(whole), 3):
        for text in whole[:cut], whole[cut:], whole[:cut] + b"\xff{" + whole[cut + 5 :]:
            assert len(enclosing(name, text, every_line(text))) == len(every_line(text))
            assert all(1 <= section.first <= section.last for section in outline(name, text).sections)


def test_a_long_contract_shows_its_upper_levels_and_the_rest_on_request(shared_site, client):
    clauses = "".join(f"### Clause {number} of the article, with a long heading\n" for number in range(30))
    shared_site.write({"contract.md": "# Contract\n" + "".join(f"## Article {n}\n{clauses}" for n in range(60))})
    *upper, note = client.ok("outline_file", file_path="contract.md").split("\n")
    assert len(upper) == 61 and upper[2] == "  33-63 ## Article 1"
    assert "1,800 deeper entries" in note and "outline_file(start_line=N)" in note
    article = client.ok("outline_file", file_path="contract.md", start_line=33).split("\n")
    assert len(article) == 31 and article[0] == "33-63 ## Article 1" and article[1].startswith("  34-34 ### Clause 0")
    assert "more entries: outline_file(depth=3, offset=" in client.ok("outline_file", file_path="contract.md", depth=3)
    assert "No entry" in client.ok("outline_file", file_path="contract.md", start_line=9999)


def test_a_long_outline_is_paged_and_can_be_made_shallower(shared_site, client):
    shared_site.write({"big.py": "class Big:\n" + "".join(f"    def m{n}(self): pass\n" for n in range(4000))})
    entries, offset = [], 0
    while offset is not None:
        page = client.ok("outline_file", file_path="big.py", offset=offset)
        assert len(page.encode()) <= 32 * 1024
        more = re.search(r"\n\[\d+ more entries: outline_file\(offset=(\d+)\)\]$", page)
        entries += page[: more and more.start()].split("\n")
        offset = more and int(more[1])
    assert entries[1:] == [f"  {n + 2}-{n + 2} def m{n}" for n in range(4000)]
    assert client.ok("outline_file", file_path="big.py", depth=1) == "1-4001 class Big"


@pytest.mark.parametrize(
    ("name", "source", "titles"),
    [
        (
            "a.js",
            "\n\nuse([{a: [1]}, {b: x => x}, {c() {}}, {d: class {}}, [2]])",
            ["function b", "method c", "class d"],
        ),
        ("a.py", "\n\nx = [1]\nif x:\n    y = 2\nelse:\n    with x:\n        def late(): pass\n", ["def late"]),
        ("a.rb", "\n\nx = [1]\nx.each do\n  module Late\n  end\nend\n", ["module Late"]),
    ],
)
def test_a_definition_is_found_among_data_and_statements(name, source, titles):
    assert [section.title for section in outline(name, source.encode()).sections] == titles


def test_deep_nesting_is_survived(shared_site, client):
    shared_site.write({"deep.js": "function first() {}\nx = " + "[" * 50_000 + "]" * 50_000})
    assert client.ok("outline_file", file_path="deep.js") == "1-1 function first"


def test_a_file_with_no_outline_says_what_to_use_instead(shared_site, client):
    shared_site.write({"a.log": "text", "empty.py": ""})
    assert "search_files" in client.error("outline_file", file_path="a.log")
    assert "no definitions" in client.ok("outline_file", file_path="empty.py")


def test_macros_that_decorate_a_class_do_not_hide_it(shared_site, client):
    header = "MY_BEGIN_NAMESPACE\nclass MY_API Cart {\n  Q_OBJECT\n  int size() const MY_NOEXCEPT { return 0; }\n};\n"
    shared_site.write({"cart.h": header + "DWORD_PTR\nhandle(void);\n"})
    assert client.ok("outline_file", file_path="cart.h") == "2-5 class Cart\n  4-4 function size\n6-7 function handle"


def test_c_that_derails_the_parser_costs_only_its_own_function_and_says_so(shared_site, client):
    broken = "int first(int a)\n{\n#if A\n\tif (a) {\n#else\n\tif (!a) {\n#endif\n\t\treturn 1;\n\t}\n}\n"
    shared_site.write({"split.c": broken + "int second(void)\n{\n\treturn 2;\n}\n"})
    *_, entry, note = client.ok("outline_file", file_path="split.c").split("\n")
    assert entry == "11-14 function second"
    assert "may hide some definitions" in note
