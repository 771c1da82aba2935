"""What a target can do. Passes read this, and never the target's name."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Capabilities:
    most_cells: int
    """In one job's matrix."""
    has_stages: bool = False
    """A job can wait for all that comes before it without naming each job."""
    sees_cancellation: bool = False
    """Steps and jobs can still run once a run is cancelled."""
    limits_steps: bool = False
    """A step can have a time limit of its own."""
    masks_every_secret: bool = True
    """Its log hides a stored secret of any form, and a job can add texts to hide."""
    runs_actions: bool = False
    """Other people's code runs as steps of a job, and sees its variables."""
