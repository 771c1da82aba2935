"""What can be wrong with the settings."""

from jtrans.findings import Rule

INVALID_CONFIG = Rule("invalid-config", "error", "`jtrans.yml` cannot be read, is not YAML, or breaks its schema.")
CONFIG_LIMIT = Rule("config-limit", "error", "A YAML file is too large or deep, or its aliases expand too far.")
