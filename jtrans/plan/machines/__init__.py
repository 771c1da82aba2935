"""What each job needs of its machine, whatever the platform: labels, GPUs, containers, tools and caches."""

from jtrans.plan.machines.arguments import docker_words
from jtrans.plan.machines.gpus import with_gpus
from jtrans.plan.machines.runners import system_of_job

__all__ = ["docker_words", "system_of_job", "with_gpus"]
