from decimal import Decimal

import pytest

from jtrans.groovy import ast, parse


def expression(text):
    (statement,) = parse(text, "Jenkinsfile").body
    return statement.value


def shape(node):
    """The tree without its spans."""
    if not isinstance(node, tuple):
        return node
    fields = [field for field in node if not isinstance(field, ast.Span)]
    return (type(node).__name__, *map(shape, fields))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a + b * c", "a + (b * c)"),
        ("a - b - c", "(a - b) - c"),
        ("a ** b ** c", "(a ** b) ** c"),
        ("-a ** b", "-(a ** b)"),
        ("x * -a ** b", "x * ((-a) ** b)"),
        ("!a ** b", "(!a) ** b"),
        ("a || b && c | d ^ e & f", "a || (b && (c | (d ^ (e & f))))"),
        ("a =~ b == c", "a =~ (b == c)"),
        ("a == b in c", "a == (b in c)"),
        ("a + b as T", "(a + b) as T"),
        ("a..b + 1", "a..(b + 1)"),
        ("a ?: b ? c : d", "a ?: (b ? c : d)"),
        ("a = b += c", "a = (b += c)"),
        ("a / b / c", "(a / b) / c"),
        ("(T) a.b + c", "((T) (a.b)) + c"),
        ("(a) - b", "a - b"),
        ("f a, k: b", "f(k: b, a)"),
        ("f(a,)", "f(a)"),
        ("[a,, b]", "[a, b]"),
        ("f(a) { b } { c }", "f(a, { b }, { c })"),
        ("f(a)\n{ b }", "f(a, { b })"),
        ("x = f a", "x = f(a)"),
        ("f a,\n  b", "f(a, b)"),
        ("f !a", "f(!a)"),
        ("f -1", "f - 1"),
        ("f [1]", "f[1]"),
        ("a b c d e", "a(b).c(d).e"),
        ("a(b) c(d) { e } f g", "a(b).c(d, { e }).f(g)"),
        ("a[1] b", "a[1].call(b)"),
        ("'a b'(c)", "'a b' c"),
        ("a\n  .b()\n  ?.c", "a.b()?.c"),
        ("a\n  ? b\n  : c", "a ? b : c"),
        ("a &&\n  b", "a && b"),
        ("a \\\n  + b", "a + b"),
        ("a.<T>b()", "a.b()"),
        ("a.class.in", "a.'class'.'in'"),
        ("[if: 1, default: 2, null: 3]", "['if': 1, 'default': 2, 'null': 3]"),
        ("f default: 1", "f('default': 1)"),
        ("a as Map<String, List<T>>", "a as Map"),
        ('"$a.b.c() $d."', '"${a.b.c}() ${d}."'),
    ],
)
def test_reads_as_groovy_does(written, meant):
    assert shape(expression(written)) == shape(expression(meant))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0x1F", 31),
        ("0b11", 3),
        ("017", 15),
        ("1_000L", 1000),
        ("-7", -7),
        ("1.50", Decimal("1.50")),
        ("1e3", Decimal("1e3")),
        ("-0." + "1" * 40, Decimal("-0." + "1" * 40)),
        ("1.5d", 1.5),
        ("2f", 2.0),
        ("null", None),
        (r"'\t\$\101\u00e9\\u0041'", "\t$Aé\\u0041"),
        (r"'\uD83D\uDE80'", "🚀"),
        ("'''a\\\nb\n'c'''", "ab\n'c"),
        ('"""say "hi" """', 'say "hi" '),
        (r"/a\d\/b$/", r"a\d/b$"),
        ("/=/", "="),
        (r"$/a$$b$/c/\d/$", r"a$b/c/\d"),
    ],
)
def test_literals(text, value):
    found = expression(text).value
    assert (found, type(found)) == (value, type(value))


def test_interpolation():
    text, name, lazy, code, empty = expression('"a ${b}${-> c}${d; e}${}"').parts
    assert (text, name.name, lazy.parameters, empty.value) == ("a ", "b", (), None)
    assert (code.name, len(code.target.body)) == ("call", 2)


def test_strings_nest():
    (call,) = expression('''"${f("}$x", '"')}"''').parts
    assert [call.args[0].parts[0], call.args[1].value] == ["}", '"']


def test_a_key_in_parentheses_is_a_variable():
    assert [type(entry.key) for entry in expression("[a: 1, (a): 2, *: b]").entries] == [
        ast.Constant,
        ast.Name,
        type(None),
    ]


def test_closure_parameters():
    closure = expression("x = {\n  a, Map<K, V> b = [:],\n  String... c ->\n  a\n}").value
    assert [(each.name, each.type) for each in closure.parameters] == [("a", ""), ("b", "Map"), ("c", "String[]")]
    assert expression("x = { it }").value.parameters is None


def test_spans():
    call = expression("'''\n'''\n  .trim((1 + 2), '\\u0041', x)")
    assert call.span[1:] == (1, 1, 3, 30)
    assert call.name_span[1:] == (3, 4, 3, 8)
    assert [argument.span.column for argument in call.args] == [9, 18, 28]
