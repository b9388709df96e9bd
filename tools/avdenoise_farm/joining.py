"""Counting frames and joining parts, which avdenoise-join does."""

import os
import shutil
from pathlib import Path

from .directory import Directory
from .plan import Plan
from .system import DAMAGED, DONE, WRONG_USAGE, Failure, capture, messages_of, say


def require_room_for(output: str, overwrite: bool) -> None:
    if os.path.exists(output) and not os.path.isfile(output):
        raise Failure(f"{output} is not a regular file", WRONG_USAGE)
    if os.path.exists(output) and not overwrite:
        raise Failure(f"{output}: the file exists; --overwrite replaces it")


def join_program(program: str) -> Path:
    return Path(program).resolve().with_name("avdenoise-join")


def count_frames(program: str, path: str) -> int:
    result = capture([join_program(program), "count", path])
    messages_of(result)
    return int(result.stdout)


def join_parts(directory: Directory, plan: Plan, shown: list[str]) -> int:
    """Writes OUT and clears the directory. `shown` are warnings that need no repeating."""
    settings = plan.settings
    records = [directory.record_of(part, plan) or {} for part in plan.parts()]
    damaged = any(record["damaged"] for record in records)
    tracks = "supported" if "--drop-unsupported" in settings.track_options else "all"
    joined = directory.fresh_video("join", plan)
    command: list[str | Path] = [join_program(settings.program), "join", plan.recipe.input, joined]
    command += ["video" if "--video-only" in settings.track_options else tracks, "damaged" if damaged else "sound"]
    for part in plan.parts():
        command += [str(plan.borders[part]), directory.video(part, plan)]
    result = capture(command)
    try:
        warnings = messages_of(result)
    except Failure as failure:
        advice = "The parts are kept. Run the same command to try again; a part that you delete is made anew"
        if damaged:
            advice += ". If the input's damage cost whole frames, it needs a single run of avdenoise"
        raise Failure(f"{failure}. {advice}") from None
    plan.recipe.require_unchanged_files()
    require_room_for(settings.output, settings.overwrite)
    if os.path.exists(settings.output):
        shutil.copymode(settings.output, joined)
    joined.replace(settings.output)
    directory.clear()

    for warning in dict.fromkeys([line for record in records for line in record["warnings"]] + warnings):
        if warning not in shown:
            say(warning)
    if not settings.quiet:
        say(f"{settings.output} is joined from {len(records)} part(s)")
    return DAMAGED if damaged or result.returncode == DAMAGED else DONE
