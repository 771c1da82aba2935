import graphlib

import grimp


def test_no_module_imports_itself_through_others():
    """`lint-imports` compares a package's children, and so misses a circle through the package's `__init__`."""
    graph = grimp.build_graph("jtrans", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules
