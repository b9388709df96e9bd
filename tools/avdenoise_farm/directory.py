"""The directory beside OUT, which holds a job's state."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .maker import is_older, version_of
from .plan import Plan, Recipe, Settings
from .system import Failure, locked, read_json, say, stamp_of, try_lock, write_json


class Directory:
    """A job's files. Each part, the trial and the join have a folder with a video, a lock and a record at most."""

    SUFFIX = ".farm"  # After OUT's name.
    OWN_FILE = re.compile(r"maker\.(json|lock)|jobs\.log|gpu-.*\.lock")
    OWN_FOLDER = re.compile(r"part-\d+|trial|join")

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / "avdenoise-farm.lock"

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        self.path.mkdir(exist_ok=True)
        if not self.lock.exists() and any(self.path.iterdir()):
            raise Failure(f"{self.path} is in the way: the parts go there, and it holds other files")
        with self.lock.open("a") as file:
            if not try_lock(file):
                raise Failure(f"{self.path} is in use by another run")
            yield

    def read_plan(self) -> Plan | None:
        plan = read_json(self.path / "plan.json")
        return plan and Plan(Recipe(**plan["recipe"]), Settings(**plan["settings"]), plan["borders"])

    def write_plan(self, plan: Plan) -> None:
        pending = self.fresh_video("trial", plan).with_name(".avdenoise-plan.part")
        write_json(pending, dataclasses.asdict(plan))
        pending.replace(self.path / "plan.json")

    def video(self, folder: str | int, plan: Plan) -> Path:
        name = f"part-{folder:03}" if isinstance(folder, int) else folder
        return self.path / name / f"video{plan.settings.extension}"

    def fresh_video(self, folder: str | int, plan: Plan) -> Path:
        video = self.video(folder, plan)
        video.parent.mkdir(exist_ok=True)
        self.empty(video.parent)
        return video

    def record_of(self, part: int, plan: Plan) -> dict[str, Any] | None:
        """None unless the part is finished, and its video or its images are as it left them."""
        video = self.video(part, plan)
        record = read_json(video.with_name("done.json"))
        maker = read_json(self.path / "maker.json")
        if not (record and maker and record["plan"] == plan.digest(maker)):
            return None
        stamps = record["stamp"] if plan.writes_images() else {str(video): record["stamp"]}
        is_intact = stamps and all(os.path.exists(path) and stamp_of(path) == stamp for path, stamp in stamps.items())
        return record if is_intact else None

    def unfinished(self, plan: Plan) -> list[int]:
        return [part for part in plan.parts() if self.record_of(part, plan) is None]

    def retire_parts_before(self, version: str, plan: Plan) -> None:
        """If an earlier version began the job, makes its parts count as unfinished, and says so."""
        with locked(self.path / "maker.lock"):
            maker = read_json(self.path / "maker.json")
            if maker is None or not is_older(version_of(maker), version):
                return
            finished = len(plan.parts()) - len(self.unfinished(plan))
            (self.path / "maker.json").unlink()
        if finished:
            say(
                f"avdenoise-farm: warning: {finished} part(s) were made by version {version_of(maker)}, "
                f"whose picture may differ, so version {version} makes them again"
            )

    def require_one_maker(self, maker: str) -> None:
        """The first caller decides."""
        with locked(self.path / "maker.lock"):
            first = read_json(self.path / "maker.json")
            if first is None:
                write_json(self.path / "maker.json", maker)
            elif first != maker:
                raise Failure(f"the job began on {first}, so it cannot go on with {maker}; --restart begins anew")

    @staticmethod
    def empty(folder: Path) -> None:
        """Leaves the lock. A run that was killed leaves a hidden file."""
        for name in os.listdir(folder):
            if name == "done.json" or re.fullmatch(r"video\.\w+|\.avdenoise-\w+\.part", name):
                (folder / name).unlink(missing_ok=True)

    def clear(self) -> None:
        """Removes what the farm made, but for its lock."""
        (self.path / "plan.json").unlink(missing_ok=True)
        for entry in self.path.iterdir():
            if self.OWN_FILE.fullmatch(entry.name):
                entry.unlink()
            elif self.OWN_FOLDER.fullmatch(entry.name) and entry.is_dir():
                self.empty(entry)
                (entry / "lock").unlink(missing_ok=True)
                with contextlib.suppress(OSError):
                    entry.rmdir()

    def remove(self) -> None:
        """Call it once the lock is closed, or NFS keeps a hidden file."""
        self.lock.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.path.rmdir()
