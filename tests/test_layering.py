"""Each package imports only from those below it, and no module imports itself in a roundabout way."""

import ast
import graphlib

from helpers import package_modules

LAYERS = [
    "errors",
    "system",
    "options",
    "native",
    "hashing",
    "labels",
    "text",
    "corpus",
    "pretrained",
    "network",
    "features",
    "optim",
    "model",
    "heads",
    "crfpp",
    "storage",
    "evaluation",
    "tagging",
    "training",
    "api",
    "scikit",
    "metrics",
    "scorers",
    "cli",
]
MODULES = package_modules()
# Pickles name a function in cnf.api, which has to make a Model.
UNPICKLER = ("cnf.api", "_from_bytes")


def is_for_type_checkers(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")


def running_nodes(node, module):
    """Like ast.walk, but without what only type checkers read, and without the unpickler."""
    if isinstance(node, ast.FunctionDef) and (module, node.name) == UNPICKLER:
        return
    yield node
    for child in node.orelse if is_for_type_checkers(node) else ast.iter_child_nodes(node):
        yield from running_nodes(child, module)


def imports_among(nodes):
    """The modules of cnf that these nodes import."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would go unseen"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                if node.module == "cnf" and submodule not in MODULES:
                    assert alias.name == "__version__", f"cnf.{alias.name} would hide which package is imported"
                names.add(submodule if submodule in MODULES else node.module)
    return names & MODULES.keys()


def tree_of(module):
    return ast.parse(MODULES[module].read_bytes())


def layer_of(module):
    return LAYERS.index(module.split(".")[1])


def test_every_package_has_its_layer():
    assert {module.split(".")[1] for module in MODULES.keys() - {"cnf"}} == set(LAYERS)


def test_each_package_imports_only_from_those_before_it():
    upwards = [
        f"{module} imports {imported}"
        for module in MODULES.keys() - {"cnf"}
        for imported in imports_among(ast.walk(tree_of(module))) - {"cnf"}
        if layer_of(imported) > layer_of(module)
    ]
    assert upwards == []


def test_there_is_no_import_cycle():
    graph = {module: imports_among(running_nodes(tree_of(module), module)) for module in MODULES}
    assert "cnf.api.model" in graph["cnf.api.training"]  # an import inside a function
    graphlib.TopologicalSorter(graph).prepare()  # its CycleError lists the cycle
