"""The job as a Slurm array."""

import os
from pathlib import Path

from .directory import Directory
from .images import is_sequence
from .plan import Plan
from .system import command_for_shell, say, stamp_of

CORES_A_TASK = 4


def state_of(output: str) -> str:
    """Once the plan is gone, a change in this is how a task knows that another has joined the parts."""
    return str(stamp_of(output)) if os.path.exists(output) or is_sequence(output) else ""


def write_slurm_script(path: Path, directory: Directory, plan: Plan, most_at_once: int | None) -> None:
    gpu = "#SBATCH --gres=gpu:1\n" if plan.recipe.device_kind == "cuda" else ""
    throttle = f"%{most_at_once}" if most_at_once else ""
    command = command_for_shell("slurm", directory.path, state_of(plan.settings.output))
    path.write_text(
        f"""#!/usr/bin/env bash
#SBATCH --job-name=avdenoise
#SBATCH --array=0-{len(plan.parts()) - 1}{throttle}
#SBATCH --cpus-per-task={plan.settings.threads or CORES_A_TASK}
#SBATCH --requeue
{gpu}
# Each task makes one part, and the last joins them. Submit this again to resume.
# The digits spell the names of avdenoise-farm and of the job's directory, {ascii(str(directory.path))}.
{command} "${{SLURM_ARRAY_TASK_ID:?submit this with sbatch}}"
"""
    )
    if not plan.settings.quiet:
        say(f"{path} is an array of {len(plan.parts())} task(s), to be submitted with sbatch")


def is_own_script(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"#SBATCH --job-name=avdenoise\n" in file.read(64)
