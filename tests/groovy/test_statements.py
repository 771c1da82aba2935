import pytest

from jtrans.groovy import ast, parse


def body(text):
    return parse(text, "Jenkinsfile").body


@pytest.mark.parametrize(
    ("text", "type"),
    [("def x", ""), ("String x", "String"), ("int x", "int"), ("a.B x", "a.B"), ("List<T>[] x", "List[]")],
)
def test_declarations(text, type):
    (declared,) = body(text)
    assert (declared.name, declared.type) == ("x", type)


@pytest.mark.parametrize("text", ["echo x", "a.b x", "A.b x", "A (x)"])
def test_commands_are_not_declarations(text):
    assert isinstance(body(text)[0].value, ast.Call)


def test_several_variables():
    first, second, pair, swap = body("def a = 1, b\ndef (c, int d) = f()\n(c, d) = [d, c]")
    assert (first.value.value, second.name, second.value) == (1, "b", None)
    assert [variable.type for variable in pair.variables] == ["", "int"]
    assert [name.name for name in swap.value.target.items] == ["c", "d"]


def test_else_belongs_to_the_nearest_if():
    (outer,) = body("if (a)\n  if (b) c();\n  // why\n  else\n  {\n d() }")
    assert outer.otherwise == ()
    assert outer.then[0].otherwise[0].value.name == "d"


def test_loops():
    _, counted, each, java = body(
        "f()\nouter: for (int i = 0; i < 2; i++) { break outer }\nfor (x in a) b\nfor (T x : a);"
    )
    assert (counted.label, counted.body[0].label, counted.init[0].name) == ("outer", "outer", "i")
    assert (each.variable.name, java.variable.type, java.body) == ("x", "T", ())


def test_switch():
    (switch,) = body("switch (a) {\n case 1:\n case b ? 2 : 3: def x; break\n default: def x\n}")
    assert [len(case.body) for case in switch.cases] == [0, 2, 1]
    assert switch.cases[2].value is None


def test_try():
    (statement,) = body("try { a }\ncatch (final A | b.C e) { }\ncatch (e) { }\nfinally { d }")
    assert [catch.types for catch in statement.catches] == [("A", "b.C"), ()]
    assert len(statement.final) == 1


def test_script_parts():
    script = parse(
        "#!groovy\npackage a.b\n@Library('x')\nimport c.D as E\nimport static f.G.*\n"
        "@Field def limit = 1\n@NonCPS\nstatic <T> T pick(T a, b = 2) throws X\n{ a }",
        "Jenkinsfile",
    )
    assert script.package == "a.b"
    assert [each[:4] for each in script.imports] == [("c.D", "E", False, False), ("f.G", "", True, True)]
    assert [annotation.name for annotation in script.annotations] == ["Library", "Field", "NonCPS"]
    assert script.imports[0].annotations[0].arguments[0][1].value == "x"
    (method,) = script.methods
    assert (method.name, method.type, method.modifiers, method.parameters[1].default.value) == (
        "pick",
        "T",
        ("static",),
        2,
    )


def test_classes():
    box, size = parse(
        """
        class Box<T extends A> extends Base implements Serializable {
            static int made
            static { made = 0 }
            Box(a) { super(a) }
            abstract void open()
            def lid = new Lid() { def shut() { } }
        }
        enum Size {
            SMALL(1),
            @Old LARGE(2) { def f() { } },
            Size(int n) { }
        }
        """,
        "Box.groovy",
    ).classes
    assert (box.name, box.superclass, box.interfaces) == ("Box", "Base", ("Serializable",))
    assert [len(part) for part in (box.fields, box.constructors, box.methods, box.static_initializer)] == [2, 1, 1, 1]
    assert box.fields[1].value.body.methods[0].name == "shut"
    assert [constant.name for constant in size.constants] == ["SMALL", "LARGE"]
    assert len(size.constructors) == 1


def test_comments_go_with_their_statement():
    outer, last = body("// Licence\n\n/**\n * One\n */\n// Two\nnode { // Three\n  a() // Four\n  // Lost\n}\nb()")
    assert outer.comments == ("One", "Two", "Three")
    assert outer.value.args[0].body[0].comments == ("Four",)
    assert last.comments == ()


@pytest.mark.parametrize(
    "text",
    ["a { def x }\ndef x", "def x = { x -> }", "def x\ndef f(x) { }", "class A { def x\n def f() { def x } }"],
)
def test_names_may_repeat_in_separate_scopes(text):
    assert sum(getattr(node, "name", "") == "x" for node in ast.walk(parse(text, "Jenkinsfile"))) == 2


def test_the_manuals_caption_is_a_call_as_it_is_for_groovy():
    assert [each.value.name for each in body("Jenkinsfile (Declarative Pipeline)\nnode { }")] == ["Jenkinsfile", "node"]
