"""What GNU parallel and Slurm start."""

import contextlib
import dataclasses
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from .directory import Directory
from .joining import join_parts
from .machines import Machine, maker_on, program_version
from .plan import Plan
from .slurm import state_of
from .system import DAMAGED, DONE, Failure, describe, locked, messages_of, say, stamp_of, try_lock, write_json


@contextlib.contextmanager
def free_gpu(directory: Directory, gpus: list[str]) -> Iterator[str]:
    """GNU parallel numbers its slots across all hosts, so a slot's number does not tell which GPU is free."""
    while True:
        for gpu in gpus:
            with (directory.path / f"gpu-{socket.gethostname()}-{gpu.removeprefix('cuda:')}.lock").open("a") as file:
                if try_lock(file):
                    yield gpu
                    return
        time.sleep(0.2)


def make_part(
    directory: Directory, plan: Plan, part: int, version: str, threads: int | None, place: AbstractContextManager[str]
) -> None:
    """`place` gives the device, and holds it while the part is made."""
    if directory.record_of(part, plan):
        return
    video = directory.video(part, plan)
    video.parent.mkdir(exist_ok=True)
    with locked(video.with_name("lock")):  # A worker of an earlier run may still be at it.
        if directory.record_of(part, plan):
            return
        with place as device:
            maker = maker_on(device, plan.settings.program, version)
            directory.require_one_maker(maker)
            plan.recipe.require_unchanged_files()
            # The join adds a video's other streams. Images have no join, and may have other channels to drop.
            tracks = plan.settings.track_options if plan.writes_images() else []
            options = [*(tracks or ["--video-only"]), "--device", device]
            if threads and device == "cpu":
                options += ["--threads", str(threads)]
            output = directory.fresh_video(part, plan)
            if plan.writes_images():
                output = Path(plan.settings.output)
                options.append("--skip-existing" if plan.settings.keeps_images else "--overwrite")
            result = plan.denoise(output, plan.frames_of(part), options + plan.recipe.options)
        if result.returncode < 0:
            directory.empty(video.parent)
        warnings = messages_of(result)
        plan.recipe.require_unchanged_files()
        stamp = (
            {path: stamp_of(path) for path in plan.images_of(part)} if plan.writes_images() else stamp_of(str(video))
        )
        record = {"plan": plan.digest(maker), "stamp": stamp, "damaged": result.returncode == DAMAGED}
        write_json(video.with_name("done.json"), record | {"warnings": warnings})
    if not plan.settings.quiet:
        say(f"part {part} (frames {plan.frames_of(part)}) is done, on {device} of {socket.gethostname()}")


def run_parallel_task(directory: Directory, plan: Plan, part: int, gpus_by_host: dict[str, list[str]]) -> None:
    settings = plan.settings
    place: AbstractContextManager[str] = contextlib.nullcontext("cpu")
    if plan.recipe.device_kind == "cuda":
        # One ssh name may lead to several machines, so this may not be the one that was asked for its GPUs.
        gpus = gpus_by_host.get(socket.gethostname()) or Machine.local(settings.program).offers(settings.device)
        place = free_gpu(directory, gpus)
    make_part(directory, plan, part, program_version(settings.program), settings.threads, place)


def run_slurm_task(directory: Directory, plan: Plan, part: int) -> int:
    """The task that finds every part finished joins them."""
    cores = int(os.environ.get("SLURM_CPUS_PER_TASK", "0"))
    version = program_version(plan.settings.program)
    directory.retire_parts_before(version, plan)
    device = "cuda:0" if plan.recipe.device_kind == "cuda" else "cpu"  # Slurm shows a task only its own GPU.
    make_part(directory, plan, part, version, plan.settings.threads or cores, contextlib.nullcontext(device))
    with locked(directory.lock):
        if directory.unfinished(plan):
            return DONE
        status = join_parts(directory, plan, [])
    directory.remove()
    return status


def run_internal(verb: str, path: str, *arguments: str) -> int:
    """Runs what `command_for_shell` built. The last argument is the scheduler's number."""
    if verb == "inspect":
        for shared in arguments[:-1]:
            stamp_of(shared)
        print(json.dumps(dataclasses.asdict(Machine.local(path))))
        return DONE
    directory, part = Directory(Path(path)), int(arguments[-1])

    def another_task_has_joined() -> bool:
        output = path.removesuffix(Directory.SUFFIX)
        return verb == "slurm" and directory.read_plan() is None and state_of(output) not in ("", arguments[0])

    plan = directory.read_plan()
    if plan is None or part not in plan.parts():
        if another_task_has_joined():
            return DONE
        raise Failure(f"{path} holds no job with a part {part}: it was finished, or removed")
    try:
        if verb == "slurm":
            return run_slurm_task(directory, plan, part)
        run_parallel_task(directory, plan, part, json.loads(arguments[0]))
    except (Failure, OSError) as error:
        if another_task_has_joined():
            return DONE
        raise Failure(f"part {part} on {socket.gethostname()}: {describe(error)}") from None
    return DONE
