"""The platforms' condition languages, which differ in little but their names and their equality."""

import operator
import re

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|/(?:\\.|[^/\\])*/i?|&&|\|\||[=!][=~]|[<>]=?|[\w$.*-]+|\S""")
_CONSTANTS = {"true": True, "false": False, "null": None}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def number(value):
    try:
        return float(value or 0)
    except ValueError:
        return float("nan")


def evaluate(text, lookup, functions=None, equal=operator.eq):
    tokens = [*_TOKEN.findall(text), ""]

    def take(*wanted):
        return tokens.pop(0) if tokens[0] in wanted else None

    def either():
        value = both()
        while take("||"):
            other = both()
            value = value or other
        return value

    def both():
        value = comparison()
        while take("&&"):
            other = comparison()
            value = value and other
        return value

    def comparison():
        value = atom()
        if sign := take("==", "!="):
            return equal(value, atom()) == (sign == "==")
        if sign := take("=~", "!~"):
            return bool(atom().search(value or "")) == (sign == "=~")
        return _ORDERS[sign](number(value), number(atom())) if (sign := take(*_ORDERS)) else value

    def arguments():
        values = []
        while not take(")"):
            values.append(either())
            take(",")
        return values

    def atom():
        if take("!"):
            return not atom()
        if take("("):
            return arguments()[0]
        token = tokens.pop(0)
        if token[0] in "'\"":
            return token[1:-1].replace("''", "'") if token[0] == "'" else token[1:-1]
        if token[0] == "/":
            pattern, _, flags = token[1:].rpartition("/")
            return re.compile(pattern.replace(r"\z", r"\Z"), re.IGNORECASE if flags else 0)
        if take("("):
            return functions[token](*arguments())
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        return int(token) if token.isdigit() else lookup(token)

    value = either()
    assert tokens == [""], text
    return value
