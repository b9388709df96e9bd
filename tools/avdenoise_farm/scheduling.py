"""Plans a job or takes up an earlier one, and runs it."""

import argparse
import json
import os
import shlex
import signal
import subprocess

from .directory import Directory
from .joining import count_frames, join_parts, readable_frames, require_no_images
from .machines import LOCAL, Machine, choose_device, inspect_hosts
from .plan import MOST_PARTS, Plan, Recipe, Settings
from .slurm import write_slurm_script
from .system import DONE, PARALLEL, Failure, command_for_shell, end_with_parent, messages_of, printable, say, stamp_of

PARTS_A_SLOT = 4  # Evens out the end of a job. More would only add to the searching for each part's first frame.
SLURM_PARTS = 16
SHORTEST_PART = 500  # In frames. With its default options, the denoiser reads 73 more for each part.
THREADS_A_WORKER = 4  # One process scales poorly over many cores.


def divide(recipe: Recipe, program: str, parts: int | None, usual_parts: int) -> list[int]:
    frames = count_frames(program, recipe.input)
    if recipe.reference is not None and (other := count_frames(program, recipe.reference)) != frames:
        raise Failure(f"{recipe.reference}: the reference has {other} frames, but the input has {frames}")
    count = min(parts, frames) if parts else max(min(usual_parts, frames // SHORTEST_PART, MOST_PARTS), 1)
    starts = readable_frames(program, recipe.input, [frames * part // count for part in range(count)])
    # Each part needs a frame that can be decoded, so unreadable images go to a neighbouring part.
    return [0, *sorted({*starts, frames} - {starts[0]})]


def run_trial(directory: Directory, plan: Plan, device: str) -> list[str]:
    """Denoises one frame with all tracks, so that avdenoise itself judges the options. Returns its warnings."""
    video = directory.fresh_video("trial", plan)
    options = plan.recipe.options
    if device == "cpu" and plan.recipe.device_kind == "cuda":
        options = [option for option in options if option != "--hwdec"]
    threads = ["--threads", str(plan.settings.threads)] if plan.settings.threads else []
    (first,) = readable_frames(plan.settings.program, plan.recipe.input, [0])
    options = ["--device", device, *threads, *plan.settings.track_options, *options]
    result = plan.denoise(video, f"{first}:{first + 1}", options)
    result.stderr = result.stderr.replace(printable(str(video)), printable(plan.settings.output))
    return messages_of(result)


def run_parallel(
    directory: Directory, plan: Plan, machines: dict[str, Machine], slots: dict[str, int], retries: int
) -> None:
    parts = directory.unfinished(plan)
    if not plan.settings.quiet:
        say(
            f"{plan.borders[-1]} frames in {len(plan.parts())} part(s), {len(parts)} to do, "
            f"{sum(slots.values())} at a time on {plan.settings.device}"
        )
    if not parts:
        return
    log = "+jobs.log" if (directory.path / "jobs.log").exists() else "jobs.log"  # Appending writes no heading.
    command = [*PARALLEL, "--joblog", log, "--retries", str(retries + 1), "--halt", "soon,fail=1"]
    command += ["--sshlogin", ",".join(f"{count}/{host}" for host, count in slots.items())]
    # The parts are told of the GPUs, since listing them opens every one.
    gpus = {each.hostname: each.offers(plan.settings.device) for each in machines.values()}
    known = json.dumps(gpus if plan.recipe.device_kind == "cuda" else {})
    command += [command_for_shell("part", directory.path, known), ":::", *map(str, parts)]
    # GNU parallel stops at a hangup even under nohup, so it must then be out of the terminal's reach.
    detached = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    subprocess.run(
        command, cwd=directory.path, stdin=subprocess.DEVNULL, preexec_fn=end_with_parent, start_new_session=detached
    )
    if missing := directory.unfinished(plan):
        raise Failure(
            f"{len(missing)} of {len(plan.parts())} part(s) are not done. "
            f"The others are kept in {directory.path}: run the same command to go on"
        )


def change_since(old: Plan, recipe: Recipe, program: str, parts: int | None) -> str | None:
    """Why the old plan's parts are of no use, if they are not."""
    for field, change in {
        "input": f"from {old.recipe.input}",
        "reference": "with another reference",
        "stamps": "before the input changed",
        "options": f"with other options ({shlex.join(old.recipe.options) or 'none'})",
        "device_kind": f"with --device {old.recipe.device_kind}",
    }.items():
        if getattr(old.recipe, field) != getattr(recipe, field):
            return change
    if parts and parts != len(old.parts()) and len(divide(recipe, program, parts, parts)) != len(old.borders):
        return f"with --parts {len(old.parts())}"
    return None


def prepare(request: argparse.Namespace, directory: Directory, plan: Plan, trial_device: str, slots: int) -> list[str]:
    """Gives `plan` its borders, which are an earlier run's where that can be resumed, and writes it.

    Returns the warnings that it printed.
    """
    old = None if request.restart else directory.read_plan()
    change = change_since(old, plan.recipe, request.program, request.parts) if old else None
    if old and change and len(directory.unfinished(old)) < len(old.parts()):
        raise Failure(f"the parts in {directory.path} were made {change}; --restart discards them")
    if plan.writes_images() and not (request.overwrite or request.skip_existing or (old and not change)):
        require_no_images(request.output)
    warnings = run_trial(directory, plan, trial_device)
    for warning in warnings:
        say(warning)
    if old and not change:
        plan.borders = old.borders
    else:
        usual_parts = SLURM_PARTS if request.slurm else PARTS_A_SLOT * slots
        plan.borders = divide(plan.recipe, request.program, request.parts, usual_parts)
        directory.clear()
    directory.write_plan(plan)
    return warnings


def count_slots(machine: Machine, device: str, jobs: int | None, threads: int | None) -> int:
    if device == "cpu":
        return jobs or max(machine.cores // (threads or THREADS_A_WORKER), 1)
    gpus = len(machine.offers(device))
    return min(jobs or gpus, gpus)


def run_job(request: argparse.Namespace, directory: Directory) -> int:
    files = [request.input] if request.reference is None else [request.input, request.reference]
    machines = {} if request.slurm else inspect_hosts(request.hosts, request.program, [*files, str(directory.lock)])
    if request.device != "cpu":
        for host, machine in machines.items():
            for warning in machine.warnings:
                say(warning if host == LOCAL else f"{host}: {warning}")
    device = choose_device(request.device, machines)
    kind = device.partition(":")[0]
    threads = request.threads
    slots = {host: count_slots(machine, device, request.jobs, threads) for host, machine in machines.items()}
    if kind == "cpu" and machines and not threads:
        threads = max(min(machine.cores // slots[host] for host, machine in machines.items()), 1)

    recipe = Recipe(request.input, request.reference, [stamp_of(path) for path in files], request.options, kind)
    settings = Settings(
        program=request.program,
        cwd=os.getcwd(),
        output=request.output,
        extension=request.extension,
        device=device,
        threads=threads,
        track_options=request.track_options,
        overwrite=request.overwrite,
        quiet=request.quiet,
        keeps_images=request.skip_existing,
    )
    plan = Plan(recipe, settings, borders=[])
    trial_device = machines[LOCAL].offers(device)[0] if LOCAL in machines else "cpu"
    warnings = prepare(request, directory, plan, trial_device, sum(slots.values()))
    if request.slurm:
        write_slurm_script(request.slurm, directory, plan, request.jobs)
        return DONE
    machine = next(iter(machines.values()))
    directory.retire_parts_before(machine.version, plan)
    directory.require_one_maker(machine.maker(machine.offers(device)[0]))
    run_parallel(directory, plan, machines, slots, request.retries)
    return join_parts(directory, plan, warnings)
