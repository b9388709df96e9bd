"""The entry point."""

import os
import shutil
import signal
import sys
from pathlib import Path

from .directory import Directory
from .request import check_files, find_program, read_request
from .scheduling import run_job
from .system import DONE, FAILED, Failure, capture, describe, say
from .worker import run_internal


def run(words: list[str]) -> int:
    if words[:1] == ["--internal"]:
        return run_internal(*words[1:])
    request = read_request(words)
    check_files(request)
    if request.skip_existing and os.path.isfile(request.output):
        if not request.quiet:
            say(f"{request.output} exists: skipped")
        return DONE
    request.program = find_program(request.program)
    if not request.slurm and not (shutil.which("parallel") and "GNU" in capture(["parallel", "--version"]).stdout):
        raise Failure("GNU parallel is missing; on Debian and Ubuntu its package is parallel")

    directory = Directory(Path(request.output + Directory.SUFFIX))
    is_spent = False
    try:
        with directory.claimed():
            try:
                return run_job(request, directory)
            finally:
                if is_spent := directory.read_plan() is None:
                    directory.clear()
    finally:
        if is_spent:
            directory.remove()


def main() -> int:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # The children end with this process, and the parts stay.
    try:
        return run(sys.argv[1:])
    except (Failure, OSError) as error:
        say(f"avdenoise-farm: error: {describe(error)}")
        return error.status if isinstance(error, Failure) else FAILED
