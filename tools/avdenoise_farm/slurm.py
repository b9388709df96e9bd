"""The job as a Slurm array."""

from pathlib import Path

from .directory import Directory
from .plan import Plan
from .system import command_for_shell, say

CORES_A_TASK = 4


def write_slurm_script(path: Path, directory: Directory, plan: Plan, most_at_once: int | None) -> None:
    gpu = "#SBATCH --gres=gpu:1\n" if plan.recipe.device_kind == "cuda" else ""
    throttle = f"%{most_at_once}" if most_at_once else ""
    path.write_text(
        f"""#!/usr/bin/env bash
#SBATCH --job-name=avdenoise
#SBATCH --array=0-{len(plan.parts()) - 1}{throttle}
#SBATCH --cpus-per-task={plan.settings.threads or CORES_A_TASK}
#SBATCH --requeue
{gpu}
# Each task makes one part, and the last joins them. Submit this again to resume.
# The digits spell the names of avdenoise-farm and of the job's directory, {ascii(str(directory.path))}.
{command_for_shell("slurm", directory.path)} "${{SLURM_ARRAY_TASK_ID:?submit this with sbatch}}"
"""
    )
    if not plan.settings.quiet:
        say(f"{path} is an array of {len(plan.parts())} task(s), to be submitted with sbatch")


def is_own_script(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"#SBATCH --job-name=avdenoise\n" in file.read(64)
