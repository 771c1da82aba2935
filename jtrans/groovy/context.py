"""Settles the tokens whose meaning depends on their place, by asking what the parser can take there.

Each function gets the tokens, the index of the next one, and the terminals that the parser's state accepts. It
rewrites the list in place and returns the index to go on from. A token made of several takes the last one's slot, and
an inserted token takes the slot before, which the parser has finished with.
"""

from collections.abc import Container

from jtrans.groovy.tokens import DOTS, END, NEWLINE, OPERAND_STARTS, PRIMITIVES, Token, join

Accepted = Container[str]

_ANGLES = {"<": 1, ">": -1, ">>": -2, ">>>": -3}
_IN_GENERICS = frozenset(("NAME", ".", ",", "?", "&", "[", "]", "extends"))
_AFTER_TYPE_PART = frozenset(("NAME", "STRING", ".", "<", "[", "...", "|"))
_COMMAND_STARTS = OPERAND_STARTS | {"+", "-"}
_AFTER_CAST = OPERAND_STARTS | {"(", "[", "{", "LAMBDA"}


def settle(tokens: list[Token], index: int, accepted: Accepted) -> int:
    """Makes the token at the index that it returns ready for the parser."""
    while tokens[index].kind == NEWLINE:
        if _line_end(tokens, index, accepted) == index:
            return index
        index += 1
    if tokens[index].kind in ("NAME", "(", "<") and "TYPE" in accepted:
        index = _where_type_fits(tokens, index, accepted)
    return _bracket(tokens, index, accepted) if tokens[index].kind in ("{", "(") else index


def _where_type_fits(tokens: list[Token], index: int, accepted: Accepted) -> int:
    """Finds types, labels and the heads of `for` loops, where the parser can take a `TYPE`."""
    kind = tokens[index][0]
    if kind == "NAME":
        if "NAME" not in accepted:
            return _required_type(tokens, index)
        following = tokens[index + 1][0]
        if following == ":" and "LABEL" in accepted:
            tokens[index + 1] = tokens[index]._replace(kind="LABEL")
            return index + 1
        if following in _AFTER_TYPE_PART:
            return _declared_type(tokens, index, could_be_call="NUMBER" in accepted)
    elif kind == "(" and "TUPLE" in accepted:
        _mark_tuple(tokens, index)
    elif kind == "<" and "NUMBER" not in accepted and (end := _after_generics(tokens, index)) > index:
        return end if tokens[end].kind == "<" else _where_type_fits(tokens, end, accepted)
    return index


def _bracket(tokens: list[Token], index: int, accepted: Accepted) -> int:
    """Tells a block from a closure, and a cast from parentheses."""
    token = tokens[index]
    if token[0] == "{":
        if "BLOCK" in accepted:
            tokens[index] = Token("BLOCK", "{", token[2])
    elif "CAST" in accepted and tokens[index + 1][0] == "NAME":
        end = _after_type(tokens, index + 1)
        if tokens[end].kind == ")":
            operand = tokens[end + 1].kind
            if operand in _AFTER_CAST or (operand in ("+", "-", "++", "--") and tokens[index + 1].value in PRIMITIVES):
                tokens[end] = Token("CAST", _type_name(tokens[index + 1 : end]), token.span)
                return end
    return index


def _line_end(tokens: list[Token], index: int, accepted: Accepted) -> int:
    """A line end separates statements, unless the statement is unfinished or a brace carries it on."""
    following = tokens[index + 1][0]
    if following == "{" or following == "LAMBDA":
        takes_closure = "(" in accepted and "." in accepted
        if takes_closure or ("BLOCK" in accepted and "TYPE" not in accepted):
            return index + 1
    awaits_body = "BLOCK" in accepted and "if" in accepted
    if awaits_body or "SEP" not in accepted:
        return index + 1
    tokens[index] = Token("SEP", "\n", tokens[index][2])
    return index


def second_reading(tokens: list[Token], index: int, accepted: Accepted) -> int | None:
    """Reads a token that the parser refused in another way, if there is one."""
    token = tokens[index]
    kind, following = token.kind, tokens[index + 1].kind if token.kind != END else END
    if kind == "default" and following == ":":
        tokens[index] = token._replace(kind="NAME")
        return index if "NAME" in accepted else second_reading(tokens, index, accepted)
    if kind in _COMMAND_STARTS and "COMMAND" in accepted:
        tokens[index - 1] = Token("COMMAND", "", token.span)
        return index - 1
    if kind == "SEP" and token.value == "\n" and following == ":" and ":" in accepted:
        return index + 1
    if kind == "<" and tokens[index - 1].kind in DOTS and (end := _after_generics(tokens, index)) > index:
        return end
    if kind == "@" and tokens[index - 1].kind in ("?.", "*."):
        return index + 1
    return None


def prepare(tokens: list[Token]) -> None:
    """Settles what needs no parser: the heads of `for` loops, enum constants, and a caption from Jenkins' manual."""
    kinds = [token[0] for token in tokens]
    for index in [index for index, kind in enumerate(kinds) if kind == "for"]:
        _mark_each(tokens, index + 2)
    if "CLASS_KEYWORD" in kinds:
        _mark_enum_names(tokens)
    # Groovy reads `Jenkinsfile (Declarative Pipeline)` as a call whose argument declares a variable.
    if [token.value for token in tokens[:2] + tokens[3:5]] == ["Jenkinsfile", "(", "Pipeline", ")"]:
        del tokens[2]


def _mark_each(tokens: list[Token], index: int) -> None:
    while index < len(tokens) and tokens[index].kind == "MODIFIER":
        index += 1
    if index >= len(tokens) or tokens[index].kind != "NAME":
        return
    if tokens[end := _after_type(tokens, index)].kind == "NAME":
        index = end
    if tokens[index + 1].kind in ("in", ":"):
        tokens[index + 1] = tokens[index + 1]._replace(kind="EACH")


def _mark_enum_names(tokens: list[Token]) -> None:
    """An enum's constants come first in its body, and end at a semicolon or at the first other member."""
    enums = [""]  # For each open bracket, the enum whose constants are being listed in it.
    announced = ""
    for index, (kind, value, _) in enumerate(tokens):
        if kind == "CLASS_KEYWORD" and value == "enum" and tokens[index + 1].kind == "NAME":
            enums[-1], announced = "", tokens[index + 1].value
        elif kind in ("(", "[", "{", "LAMBDA"):
            enums.append(announced)
            announced = ""
        elif kind in (")", "]", "}") and len(enums) > 1:
            enums.pop()
        elif enums[-1] and kind in ("SEP", "MODIFIER", "CLASS_KEYWORD"):
            enums[-1] = ""
        elif enums[-1] and kind == "NAME" and tokens[index - 1].kind not in ("@", "."):
            if value == enums[-1] or tokens[index + 1].kind in _AFTER_TYPE_PART:
                enums[-1] = ""
            else:
                tokens[index] = tokens[index]._replace(kind="ENUM_NAME")


def _mark_tuple(tokens: list[Token], index: int) -> None:
    end = index + 1
    while tokens[end].kind == "NAME" and tokens[end + 1].kind == ",":
        end += 2
    if tokens[end].kind == "NAME" and tokens[end + 1].kind == ")" and tokens[end + 2].kind == "=":
        tokens[index] = tokens[index]._replace(kind="TUPLE")


def _required_type(tokens: list[Token], index: int) -> int:
    # The brackets after `new T` hold sizes, and are not part of the type.
    if tokens[index - 1].kind == "new":
        return _merge_type(tokens, index, _after_generics(tokens, _after_name(tokens, index)))
    return _merge_type(tokens, index, _after_type(tokens, index))


def _declared_type(tokens: list[Token], index: int, could_be_call: bool) -> int:
    """`String x` declares, but `echo x` calls: at a statement's start, a type must look like one."""
    name_end = _after_name(tokens, index)
    last = tokens[name_end - 1].value
    looks_like_type = last[0].isupper() or last in PRIMITIVES
    if could_be_call and not looks_like_type and tokens[name_end].kind != "[":
        return index
    end = _after_type(tokens, index)
    kind = tokens[end].kind
    # Groovy takes `Deploy a b` for a chain of commands.
    is_chain = could_be_call and kind == "NAME" and tokens[end + 1].kind in OPERAND_STARTS
    declares = (kind == "NAME" and not is_chain) or (kind == "|" and not could_be_call)
    if declares or (kind == "STRING" and tokens[end + 1].kind == "("):
        return _merge_type(tokens, index, end)
    return index


def _merge_type(tokens: list[Token], start: int, end: int) -> int:
    span = join(tokens[start].span, tokens[end - 1].span)
    tokens[end - 1] = Token("TYPE", _type_name(tokens[start:end]), span)
    return end - 1


def _type_name(parts: list[Token]) -> str:
    words, depth = [], 0
    for token in parts:
        if token.kind in _ANGLES:
            depth += _ANGLES[token.kind]
        elif not depth:
            words.append("[]" if token.kind == "..." else token.value)
    return "".join(words)


def _after_type(tokens: list[Token], index: int) -> int:
    index = _after_generics(tokens, _after_name(tokens, index))
    while tokens[index].kind == "[" and tokens[index + 1].kind == "]":
        index += 2
    return index + (tokens[index].kind == "...")


def _after_name(tokens: list[Token], index: int) -> int:
    index += 1
    while tokens[index][0] == "." and tokens[index + 1][0] == "NAME":
        index += 2
    return index


def _after_generics(tokens: list[Token], start: int) -> int:
    """The index after the `<...>` at `start`; `start` itself if there is none."""
    if tokens[start].kind != "<":
        return start
    depth, index = 1, start + 1
    while depth > 0:
        kind = tokens[index].kind
        if kind not in _ANGLES and kind not in _IN_GENERICS:
            return start
        depth += _ANGLES.get(kind, 0)
        index += 1
    return index if depth == 0 else start
