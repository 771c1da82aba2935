"""What starts a run, on any platform."""

from __future__ import annotations

from jtrans.config.model import Event
from jtrans.ir.pipeline import MULTIBRANCH
from jtrans.targets import rules
from jtrans.targets.backend import Backend


def events(backend: Backend) -> tuple[Event, ...]:
    if backend.options.trial:
        return ("manual",)
    return MULTIBRANCH if backend.config.triggers is None else backend.config.triggers


def report_schedules(backend: Backend, where: str) -> None:
    """For a platform that keeps its schedules outside the YAML."""
    for schedule in backend.pipeline.schedules if "schedule" in events(backend) else ():
        branch = schedule.branch or backend.config.default_branch
        text = f"cron `{schedule.cron}`, time zone {schedule.timezone or 'UTC'}, "
        text += f"branch `{branch}`" if branch else "the default branch"
        text += "".join(f", {backend.parameter_name(name)}={value}" for name, value in schedule.parameters)
        backend.translation.schedules.append(text)
        backend.report(
            rules.SCHEDULE.at(schedule.span, "a schedule cannot be in the YAML", f"create it {where}: {text}")
        )
