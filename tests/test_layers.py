"""The layout of docs/architecture.md: layers, no circles, and packages used through their interfaces."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = [
    "lexicon",
    "records",
    "measures",
    "analysis",
    "formats",
    "evaluator",
    "jobs",
    "shortcuts",
    "mil",
    "vision",
    "labelers",
    "web",
    "cli",
]
# `Classes.load`, and a result in a notebook.
UPWARD = {
    ("locsem.lexicon._classes", "locsem.formats.classes"),
    ("locsem.analysis._result", "locsem.web.report"),
}
# A named tuple's own methods, and what NLTK offers in no other way.
NOT_PRIVATE = {
    "_asdict",
    "_fields",
    "_field_defaults",
    "_make",
    "_replace",
    "_exception_map",
    "_lemma_pos_offset_map",
}

PATHS = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.glob("locsem/**/*.py")
}
TREES = {name: ast.parse(path.read_text("utf-8")) for name, path in PATHS.items()}


def package_of(module):
    return module if PATHS[module].name == "__init__.py" else module.rpartition(".")[0]


def imports():
    """(importer, imported module, name or None), also within functions."""
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name, None) for alias in node.names if alias.name in PATHS)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                for alias in node.names if node.module in PATHS else ():
                    inner = f"{node.module}.{alias.name}"
                    yield (module, inner, None) if inner in PATHS else (module, node.module, alias.name)


def layer(module):
    """The private modules at the top serve every layer."""
    name = [*module.split("."), "__main__"][1]
    return len(LAYERS) if name == "__main__" else -1 if name.startswith("_") else LAYERS.index(name)


def test_each_layer_imports_only_from_those_before_it():
    assert {(a, b) for a, b, _ in imports() if layer(b) > layer(a)} == UPWARD


def test_there_is_no_circle():
    sorter = TopologicalSorter()
    for a, b, _ in imports():
        if (a, b) not in UPWARD:
            sorter.add(a, b)
    assert len(list(sorter.static_order())) > 100


def test_no_package_uses_anothers_private_module_or_name():
    def is_foreign(a, b):
        is_private = b.rpartition(".")[2].startswith("_")
        return is_private and not f"{package_of(a)}.".startswith(f"{b.rpartition('.')[0]}.")

    assert [(a, b) for a, b, _ in imports() if is_foreign(a, b)] == []
    assert [(a, name) for a, _, name in imports() if name and name[0] == "_" and name[1] != "_"] == []


def test_no_module_reads_a_private_attribute_that_it_does_not_define():
    found = []
    for module, tree in TREES.items():
        nodes = list(ast.walk(tree))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own = [node for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")]
        defined = {node.attr for node in own} | {
            node.name for node in nodes if isinstance(node, ast.FunctionDef)
        }
        found += (
            f"{module}: {ast.unparse(node)}"
            for node in attributes
            if node.attr[0] == "_" and node.attr[1] != "_" and node.attr not in defined | NOT_PRIVATE
        )
    assert found == []
