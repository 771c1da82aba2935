"""The `pipeline` block, as sugar over the steps."""

from jtrans.jenkins.declarative.stages import run_pipeline

__all__ = ["run_pipeline"]
