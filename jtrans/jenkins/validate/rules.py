"""The reasons for which Jenkins refuses a Declarative pipeline."""

from jtrans.findings import Rule

MISSING = Rule("declarative-missing", "error", "A section or argument that Jenkins requires is missing or empty.")
DUPLICATE = Rule("declarative-duplicate", "error", "A section, stage, variable or other name is given twice.")
UNKNOWN = Rule("declarative-unknown", "error", "A name is not one that Jenkins allows in this place.")
MISPLACED = Rule("declarative-misplaced", "error", "A section, a step or Groovy code stands where Jenkins forbids it.")
BAD_VALUE = Rule("declarative-value", "error", "An argument or value has a form or a type that Jenkins refuses.")
