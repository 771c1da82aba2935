"""The ways in which a file can fail to be Groovy."""

from jtrans.findings import Rule

NOT_A_JENKINSFILE = Rule(
    "not-a-jenkinsfile", "error", "The file is empty, binary, or in another language such as YAML."
)
SYNTAX_ERROR = Rule("syntax-error", "error", "Groovy 2.4, which Jenkins runs, would not compile the file.")
SOURCE_LIMIT = Rule("source-limit", "error", "The file is larger, or more deeply nested, than jtrans reads.")
