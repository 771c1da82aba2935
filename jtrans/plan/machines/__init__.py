"""What each job needs of its machine, whatever the platform: labels, GPUs, containers, tools and caches."""

from jtrans.plan.machines.arguments import docker_words
from jtrans.plan.machines.gpus import with_gpus

__all__ = ["docker_words", "with_gpus"]
