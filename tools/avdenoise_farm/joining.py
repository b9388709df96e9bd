"""Counting frames and joining parts, which avdenoise-join does."""

import os
import shutil
from pathlib import Path

from .directory import Directory
from .images import images_of, is_image, is_sequence
from .plan import Plan
from .system import DAMAGED, DONE, WRONG_USAGE, Failure, capture, messages_of, say


def require_room_for(output: str, overwrite: bool) -> None:
    if os.path.exists(output) and not os.path.isfile(output):
        raise Failure(f"{output} is not a regular file", WRONG_USAGE)
    if os.path.exists(output) and not overwrite:
        raise Failure(f"{output}: the file exists; --overwrite replaces it")


def require_no_images(sequence: str) -> None:
    if images := images_of(sequence):
        raise Failure(f"{images[0]}: the file exists; --overwrite replaces it, and --skip-existing keeps it")


def join_program(program: str) -> Path:
    return Path(program).resolve().with_name("avdenoise-join")


def count_frames(program: str, path: str, decodes: bool = False) -> int:
    result = capture([join_program(program), "decode" if decodes else "count", path])
    messages_of(result)
    return int(result.stdout)


def readable_frames(program: str, path: str, frames: list[int]) -> list[int]:
    """Moves each frame on past any images that cannot be decoded."""
    if not is_sequence(path):
        return frames
    result = capture([join_program(program), "readable", path, *map(str, frames)])
    messages_of(result)
    return [int(line) for line in result.stdout.split()]


def join_video(directory: Directory, plan: Plan, damaged: bool) -> tuple[list[str], bool]:
    """Writes OUT. Returns the join's warnings, and whether it met damage."""
    settings = plan.settings
    tracks = "supported" if "--drop-unsupported" in settings.track_options else "all"
    joined = directory.fresh_video("join", plan)
    command: list[str | Path] = [join_program(settings.program), "join", plan.recipe.input, joined]
    command += ["video" if "--video-only" in settings.track_options else tracks, "damaged" if damaged else "sound"]
    for part in plan.parts():
        command += [str(plan.borders[part]), directory.video(part, plan)]
    result = capture([*command, *filter(None, [plan.recipe.frame_rate()])])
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
    return warnings, result.returncode == DAMAGED


def require_no_lost_frames(plan: Plan) -> None:
    """A part counts a frame that cannot be decoded if it seeks past it, and otherwise not. So numbers would repeat."""
    source = plan.recipe.input
    if not is_image(source) and count_frames(plan.settings.program, source, decodes=True) != plan.borders[-1]:
        raise Failure(
            f"{source}: its damage cost whole frames, so the images of {plan.settings.output} are misnumbered. "
            "Remove them, and use a single run of avdenoise"
        )


def join_parts(directory: Directory, plan: Plan, shown: list[str]) -> int:
    """Completes OUT and clears the directory. `shown` are warnings that need no repeating."""
    settings = plan.settings
    records = [directory.record_of(part, plan) or {} for part in plan.parts()]
    damaged = any(record["damaged"] for record in records)
    if damaged and plan.writes_images():
        require_no_lost_frames(plan)
    warnings, met_damage = ([], False) if plan.writes_images() else join_video(directory, plan, damaged)
    directory.clear()

    for warning in dict.fromkeys([line for record in records for line in record["warnings"]] + warnings):
        if warning not in shown:
            say(warning)
    if not settings.quiet:
        say(f"{settings.output} is {'written in' if plan.writes_images() else 'joined from'} {len(records)} part(s)")
    return DAMAGED if damaged or met_damage else DONE
