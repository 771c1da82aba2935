"""What Jenkins offers to a script: its global variables and the catalogue of steps."""

from jtrans.jenkins.steps.runtime import Jenkins

__all__ = ["Jenkins"]
