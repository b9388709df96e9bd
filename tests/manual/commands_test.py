"""Runs each command that the manual shows, on tiny inputs of the names that it gives. AVDENOISE_PROGRAM is run."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import examples

PROGRAM = os.environ["AVDENOISE_PROGRAM"]
HELP = subprocess.check_output([PROGRAM, "--help-all"], text=True)
TAKES_VALUE = set(re.findall(r"^  (--[a-z-]+) \S", HELP, re.MULTILINE))
NAMES_INPUT = {"--reference", "--mask"}
PICTURES = {".jpg", ".png", ".tif", ".dpx", ".exr"}
# The synopsis has capitals for the user's words.
CANNOT_RUN = re.compile(r"\b(IN|PRESET)\b|nvenc|--hwdec|cuda|--config")


def make_input(path: Path, frames: int) -> None:
    """A name without an extension is a folder with one film."""
    if not path.suffix:
        path /= "film.mkv"
    path.parent.mkdir(parents=True, exist_ok=True)
    count = 1 if path.suffix in PICTURES and "%" not in path.name else frames
    source = "-f lavfi -i testsrc2=s=64x64:r=30000/1001,noise=alls=20:allf=t"
    quality = "-preset ultrafast -crf 10 -c:v libx264" if path.suffix in (".mkv", ".mp4", ".mov") else "-q:v 2"
    timecode = "-timecode 01:00:00:00" if path.suffix == ".mov" else ""
    pixels = "-pix_fmt rgb24" if path.suffix == ".tif" else ""
    words = f"ffmpeg -nostdin -v error -y {source} -frames:v {count} {quality} {timecode} {pixels}".split()
    subprocess.run([*words, path], check=True)


def inputs_of(words: list[str]) -> list[str]:
    after = list(zip(["", *words], words, strict=False))
    files = [word for flag, word in after if flag not in TAKES_VALUE and not word.startswith("--")]
    takes_many = "--output-dir" in words or "--analyze" in words
    return (files if takes_many else files[:1]) + [word for flag, word in after if flag in NAMES_INPUT]


class Commands(unittest.TestCase):
    def check(self, words: list[str], folder: Path) -> None:
        frames = 6 + (int(words[words.index("--preview-frame") + 1]) if "--preview-frame" in words else 0)
        for name in inputs_of(words):
            make_input(folder / ("stdin.y4m" if name == "-" else name), frames)
        for name in re.findall(r"\w+\.cube", " ".join(words)):
            corners = (f"{index & 1} {index >> 1 & 1} {index >> 2}\n" for index in range(8))
            (folder / name).write_text("LUT_3D_SIZE 2\n" + "".join(corners))
        (folder / "clean").mkdir(exist_ok=True)  # The manual takes the folder of an output sequence as given.
        given, stdin = set(folder.rglob("*")), folder / "stdin.y4m"
        piped = stdin.read_bytes() if stdin.exists() else b""
        result = subprocess.run([PROGRAM, *words], cwd=folder, input=piped, capture_output=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotRegex(result.stderr, b"has no effect(?!, since it starts after)")  # The films here are short.
        self.assertTrue(result.stdout or any(path.is_file() for path in set(folder.rglob("*")) - given), "no output")

    def test_each_succeeds_and_makes_something(self) -> None:
        runnable = [(page, text) for page, text in examples.commands() if not CANNOT_RUN.search(text)]
        self.assertGreater(len(runnable), 20)
        for page, text in runnable:
            with self.subTest(text, page=page), tempfile.TemporaryDirectory() as folder:
                self.check(shlex.split(text.replace("*", "photo")), Path(folder))

    def test_the_script_works_through_its_queue_with_the_settings_file(self) -> None:
        (script,) = (code for page, code in examples.blocks("python") if page == "long-jobs.md")
        (settings,) = (code for page, code in examples.blocks("toml") if page == "long-jobs.md")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            make_input(folder / "queue/tapes", 6)
            (folder / "tape.toml").write_text(settings)
            environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
            command = [sys.executable, "-c", script, "--config", "tape.toml", "--preset", "veryfast"]
            printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
            self.assertRegex(printed, r"frame 6 of 6(.*\n)+ *\d+\.\d queue/tapes/film.mkv\n$")
            films = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.mkv*"))
            self.assertEqual(films, ["clean/tapes/film.mkv", "originals/tapes/film.mkv"])
