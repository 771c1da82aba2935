from hypothesis import given, settings
from hypothesis import strategies as st

from jtrans.errors import JtransError
from jtrans.groovy import ast, parse

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
texts = st.text(st.sampled_from("\\'\"$/{}\n\r\0u01") | st.characters(exclude_categories=["Cs"]))
WORDS = (
    """a B 1 'x' "$a" "${ } { ( ) [ ] , . : ; ? = + / < > -> @ def class enum new if else for in case try catch as"""
)


@seeded
@given(texts, st.sampled_from(["'", '"', "'''", '"""']))
def test_any_text_survives_a_literal(text, quote):
    escapes = {"\\": "\\\\", "$": "\\$", quote[0]: "\\" + quote[0], "\r": "\\r", "\0": "\\000"}
    if len(quote) == 1:
        escapes["\n"] = "\\n"
    literal = quote + text.translate(str.maketrans(escapes)) + quote
    assert parse(f"x = {literal}", "Jenkinsfile").body[0].value.value.value == text


@seeded
@given(st.integers(), st.sampled_from(["{}", "{:#x}", "{:#b}", "{:_}"]))
def test_any_integer_survives_a_literal(number, form):
    assert parse(form.format(number), "Jenkinsfile").body[0].value.value == number


@seeded
@given(st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=12).map(" ".join))
def test_any_tokens_give_a_tree_or_an_error_with_a_place(text):
    try:
        spans = [node.span for node in ast.walk(parse(text, "Jenkinsfile"))]
    except JtransError as error:
        spans = [error.finding.span]
    assert all(1 <= span.line <= span.end_line <= text.count("\n") + 1 and span.column >= 1 for span in spans)
