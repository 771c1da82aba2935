"""Sibling jobs that differ only in values become one job with a matrix."""

from jtrans.plan.merging.merger import merge_similar_jobs

__all__ = ["merge_similar_jobs"]
