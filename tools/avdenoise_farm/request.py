"""The command line, and what can be refused before any work."""

import argparse
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .images import images_of, is_sequence
from .joining import join_program, require_room_for
from .machines import LOCAL
from .plan import MOST_PARTS
from .slurm import is_own_script
from .system import LAUNCHER, WRONG_USAGE, Failure

EXTENSIONS = (".mkv", ".webm", ".mp4", ".m4v", ".mov", ".ts", ".m2ts", ".mts", ".avi", ".y4m")
REFUSED = {
    "--frames": "the farm chooses the ranges",
    "--preview": "it is about one moment, so run avdenoise for it",
    "--report": "each part would write its own",
    "--grain-table": "each part would write its own",
    **dict.fromkeys(("--output-dir", "--recursive"), "a job is one film"),
    **dict.fromkeys(("--analyze", "--skip-below"), "it is about the whole film, so run avdenoise --analyze first"),
    **dict.fromkeys(
        ("--vf-before", "--vf-after"),
        "a filter graph may drop frames or remember earlier ones, so its work cannot be split into parts",
    ),
    "--crop=auto": "each part would read the whole film; give the crop that avdenoise --analyze prints",
    **dict.fromkeys(("--list-devices", "--help-all", "--version"), "ask avdenoise itself"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(message, WRONG_USAGE)


def number_from(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isascii() or not text.isdigit() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected a number from {least} to {most}")
        return int(text)

    return number


def make_parser() -> Parser:
    parser = Parser(
        prog="avdenoise-farm",
        usage="%(prog)s IN OUT [options] [options of avdenoise]",
        description="Denoises one film in parts, on several GPUs, CPUs or hosts, and joins them.",
        epilog="The parts are kept in OUT.farm until OUT is whole. To resume, run the same command again.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--device", default="auto", metavar="auto|cpu|cuda[:N,N]", help="auto takes all GPUs, or else the CPU")
    add("--hosts", metavar="HOST,HOST", help="ssh hosts that see the files under the same names; : is this machine")
    add("--slurm", type=Path, metavar="SCRIPT", help="write a Slurm job array instead of running")
    add("--jobs", type=number_from(1, MOST_PARTS), metavar="N", help="workers on each host, or tasks at once")
    add("--threads", type=number_from(1, 1024), metavar="N", help="denoising threads of a CPU worker")
    add("--parts", type=number_from(1, MOST_PARTS), metavar="N", help="ranges (4 a worker, of 500 frames or more)")
    add("--retries", type=number_from(0, 100), metavar="N", help="further tries of a part that fails (2)")
    add("--restart", action="store_true", help="discard the parts of an earlier run")
    add("--program", metavar="FILE", help="the avdenoise to run (the one beside this program)")
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--overwrite", action="store_true", help="replace an existing OUT")
    existing.add_argument("--skip-existing", action="store_true", help="do nothing if OUT exists; resume a sequence")
    add("--quiet", action="store_true", help="print only warnings and errors")
    add("--reference", help=argparse.SUPPRESS)
    for flag in ("--video-only", "--drop-unsupported"):
        add(flag, dest="track_options", action="append_const", const=flag, default=[], help=argparse.SUPPRESS)
    return parser


def find_program(given: str | None) -> str:
    here = LAUNCHER.resolve().parent
    places = [given] if given else [str(here / "avdenoise"), str(here.parent / "build/bin/avdenoise"), "avdenoise"]
    program = next(filter(None, map(shutil.which, places)), None)
    if program is None:
        raise Failure(f"cannot find the program {given or 'avdenoise'}; --program names it")
    if not join_program(program).exists():
        raise Failure(f"{join_program(program)} is missing: it is built and installed with avdenoise")
    return str(Path(program).absolute())


def read_request(words: list[str]) -> argparse.Namespace:
    parser = make_parser()
    files: list[str] = []
    if "--" in words:
        at = words.index("--")
        files, words = words[at + 1 : at + 3], words[:at] + words[at + 3 :]
    request, options = parser.parse_known_args(words)
    for option, following in zip(options, [*options[1:], ""], strict=False):
        for name, reason in REFUSED.items():
            if f"{option}={following}".startswith(name):
                parser.error(f"{name if '=' in name else option.partition('=')[0]} cannot be used: {reason}")
    if not files:
        files, options = options[:2], options[2:]
        if any(name.startswith("-") and name != "-" for name in files):
            parser.error("expected an input and an output, and then the options of avdenoise")
    if len(files) < 2 or "" in (*files, request.reference):
        parser.error("expected an input and an output")
    if "-" in (*files, request.reference):
        parser.error("stdin and stdout cannot be used: each part reads the input for itself, and the parts are files")
    request.options, request.extension = options, Path(files[1]).suffix
    if request.extension.lower() not in EXTENSIONS and not is_sequence(files[1]):
        parser.error(f"{files[1]}: parts can be joined in {', '.join(EXTENSIONS)} or an image sequence only")

    if not re.fullmatch(r"auto|cpu|cuda(:\d+(,\d+)*)?", request.device):
        parser.error("--device must be auto, cpu, cuda, or a list such as cuda:0,2")
    if request.slurm and request.device not in ("cpu", "cuda"):
        parser.error("--slurm needs --device cpu or --device cuda: this machine does not tell what the nodes have")
    if request.slurm and (request.hosts is not None or request.retries is not None):
        parser.error("--hosts and --retries have no effect with --slurm")
    request.retries = 2 if request.retries is None else request.retries
    request.hosts = [LOCAL] if request.hosts is None else list(dict.fromkeys(request.hosts.split(",")))
    for host in request.hosts:
        if not re.fullmatch(r":|(\w[\w.-]*@)?\w[\w.-]*", host, re.ASCII):
            parser.error(f"'{host}' is not HOST or USER@HOST; ports and keys belong in ssh's configuration")

    request.input, request.output = str(Path(files[0]).absolute()), str(Path(files[1]).absolute())
    if os.path.islink(request.output):
        request.output = os.path.realpath(request.output)
    if request.reference is not None:
        request.reference = str(Path(request.reference).absolute())
    return request


def files_of(name: str | Path) -> list[str]:
    """Those that exist."""
    return list(filter(os.path.exists, images_of(str(name)) if is_sequence(str(name)) else [str(name)]))


def identity_of(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def check_files(request: argparse.Namespace) -> None:
    sources = [path for path in (request.input, request.reference) if path is not None]
    targets = {identity_of(path): path for name in (request.output, request.slurm) if name for path in files_of(name)}
    for name in sources:
        if is_sequence(name) and not images_of(name):
            raise Failure(f"{name}: no image has such a name")
        for source in images_of(name) if is_sequence(name) else [name]:
            if target := targets.get(identity_of(source)):
                raise Failure(f"{target} would overwrite {source}", WRONG_USAGE)
            if not os.path.isfile(source):
                raise Failure(f"{source} is not a regular file, so its parts cannot be read separately", WRONG_USAGE)
    require_room_for(request.output, request.overwrite or request.skip_existing)
    if request.slurm:
        if os.path.realpath(request.slurm) == os.path.realpath(request.output):
            raise Failure(f"{request.slurm} cannot be both the script and the output", WRONG_USAGE)
        require_room_for(request.slurm, request.overwrite or is_own_script(request.slurm))
