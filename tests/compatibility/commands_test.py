"""Commands written for version 0.1, with every flag that it had. Do not change them.

Nothing is expected of the pictures, since those may improve. AVDENOISE_PROGRAM names the avdenoise under test.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

FLAGS = """--strength --luma-strength --chroma-strength --preset --sigma --chroma-sigma --algorithm --temporal-radius
    --spatial-radius --prefilter --reference --field-order --preview --preview-frame --frames --report --codec --crf
    --encoder-option --depth --resize --resize-filter --grain-table --grain-table-mode --drop-unsupported --video-only
    --output-dir --overwrite --skip-existing --device --hwdec --list-devices --threads --quiet --version -h --help
    --help-all --motion-block-size --motion-search-radius --motion-pyramid-levels --motion-confidence-threshold
    --nlmeans-patch-radius --nlmeans-search-radius --bilateral-spatial-sigma --bilateral-range-sigma"""

# Each with its exit status, and then the files that it makes. Later ones use the files of earlier ones.
COMMANDS = [
    ("in.y4m a.mkv", 0, "a.mkv"),
    ("in.y4m a.mkv", 1, ""),
    ("in.y4m a.mkv --skip-existing", 0, ""),
    ("in.y4m a.mkv --overwrite --preset fast --strength 0.7 --luma-strength 1.2 --chroma-strength 0", 0, ""),
    ("--preset=slow --sigma 4 --chroma-sigma auto --temporal-radius 1 --spatial-radius 3 -- in.y4m b.y4m", 0, "b.y4m"),
    ("in.y4m - --algorithm nl4d --preset medium --sigma auto --chroma-sigma 2.5 --prefilter none", 0, ""),
    ("- - --preset fast --reference a.mkv --field-order tff --device cpu --threads 1 --quiet", 0, ""),
    ("in.y4m - --preset fast --motion-block-size 8 --motion-search-radius 2 --motion-pyramid-levels 3", 0, ""),
    ("in.y4m - --preset fast --motion-confidence-threshold 9.5 --field-order bff --frames 1:3", 0, ""),
    ("in.y4m - --algorithm nlmeans --nlmeans-patch-radius 1 --nlmeans-search-radius 2 --frames 2:", 0, ""),
    ("in.y4m - --algorithm nlmeans --preset fast --motion-block-size 32 --prefilter bilateral --frames :2", 0, ""),
    ("in.y4m - --algorithm bilateral --bilateral-spatial-sigma 0.5 --bilateral-range-sigma 9 --device auto", 0, ""),
    ("in.y4m - --strength 0 --resize 16x-1 --resize-filter nearest --field-order progressive --depth 16", 0, ""),
    ("in.y4m - --strength 0 --resize=-1x48 --resize-filter bilinear --field-order auto --depth 9", 0, ""),
    ("in.y4m - --strength 0 --resize 20X20 --resize-filter bicubic --threads 0 --depth 12", 0, ""),
    ("in.y4m c.mkv --strength 0 --resize 8x8 --resize-filter lanczos3 --depth 10 --video-only", 0, "c.mkv"),
    ("in.y4m d.mp4 --strength 0 --codec libx264 --crf 20.5 --encoder-option g=2 --encoder-option bf=0", 0, "d.mp4"),
    ("in.y4m e.mkv --preset fast --grain-table e.tbl --grain-table-mode timed --drop-unsupported", 0, "e.mkv e.tbl"),
    ("in.y4m - --preset fast --grain-table f.tbl --grain-table-mode single --report f.json", 0, "f.tbl f.json"),
    ("in.y4m --preset fast --preview g.png --preview-frame 1", 0, "g.png"),
    ("--output-dir h in.y4m a.mkv --strength 0", 0, "h h/in.y4m h/a.mkv"),
    ("cut.y4m i.y4m --strength 0", 3, "i.y4m"),
    ("absent.mkv j.mkv", 1, ""),
    ("in.y4m j.mkv --hwdec --device cuda:99", 1, ""),
    ("in.y4m j.mkv --hwdec --device cpu", 2, ""),
    ("in.y4m j.mkv --algorithm nlmeans --spatial-radius 2", 2, ""),
    ("in.y4m j.mkv --sigma 0", 2, ""),
    ("in.y4m", 2, ""),
    ("--list-devices", 0, ""),
    ("--version", 0, ""),
    ("-h", 0, ""),
    ("--help", 0, ""),
    ("--help-all", 0, ""),
]

NUMBER = (int, float)
REPORT = {
    **dict.fromkeys(("version", "input", "output", "device", "device_name", "pixel_format", "encoder"), str),
    **dict.fromkeys(("width", "height", "damage"), int),
    **dict.fromkeys(("seconds", "fps"), NUMBER),
    **{"options": dict, "warnings": list, "frames": list},
}
REPORT_OF_FRAME = {"index": int, "scene": int, "sigma": list, "repeat": bool}
REPORTED = "--preset fast --sigma 2.5 --strength 0.5 --temporal-radius 1 --motion-block-size 8"
REPORT_OF_OPTIONS = {
    "algorithm": "nl4d",
    "preset": "fast",
    "sigma": 2.5,
    "chroma_sigma": 2.5,
    "luma_strength": 0.5,
    "chroma_strength": 0.5,
    "temporal_radius": 1,
    "spatial_radius": "auto",
    "prefilter": "none",
    "reference": None,
    "field_order": "auto",
    "hwdec": False,
    "motion_block_size": 8,
    "motion_search_radius": 4,
    "motion_pyramid_levels": "auto",
    "motion_confidence_threshold": 5,
    "nlmeans_patch_radius": "auto",
    "nlmeans_search_radius": "auto",
    "bilateral_spatial_sigma": "auto",
    "bilateral_range_sigma": "auto",
    "resize_filter": None,
}


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="avdenoise-commands-"))
        self.addCleanup(shutil.rmtree, self.folder)
        source = "-f lavfi -i testsrc2=s=32x24,noise=alls=12:allf=t -frames:v 4 -pix_fmt yuv420p -f yuv4mpegpipe -"
        self.video = subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", *source.split()])
        (self.folder / "in.y4m").write_bytes(self.video)
        (self.folder / "cut.y4m").write_bytes(self.video[:-100])

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}

    def run_program(self, arguments, status=0):
        command = [os.environ["AVDENOISE_PROGRAM"], *arguments.split()]
        result = subprocess.run(command, cwd=self.folder, input=self.video, capture_output=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout

    def test_the_commands_hold_every_flag(self):
        used = {word for command, _, _ in COMMANDS for word in re.split("[ =]", command)}
        self.assertLessEqual(set(FLAGS.split()), used)

    def test_each_ends_as_it_did(self):
        for arguments, status, made in COMMANDS:
            with self.subTest(arguments):
                before = self.files()
                printed = self.run_program(arguments, status)
                self.assertEqual(self.files() - before, set(made.split()))
                self.assertEqual(printed.startswith(b"YUV4MPEG2"), "-" in arguments.split())

    def test_what_scripts_read_from_stdout_keeps_its_form(self):
        self.assertRegex(self.run_program("--version"), rb"^avdenoise \d+\.\d+\.\d+\n$")
        self.assertRegex(self.run_program("--list-devices"), rb"^(cuda:\d+ +\S.*\n)*cpu +\S+\n$")

    def test_the_report_keeps_its_keys(self):
        self.run_program(f"in.y4m out.mkv --report r.json {REPORTED}")
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual(
            [(frame["index"], len(frame["sigma"])) for frame in report["frames"]], [(n, 3) for n in range(4)]
        )
        for found, kinds in ((report, REPORT), (report["frames"][0], REPORT_OF_FRAME)):
            for key, kind in kinds.items():
                self.assertIsInstance(found[key], kind, key)
        self.assertEqual({key: report["options"][key] for key in REPORT_OF_OPTIONS}, REPORT_OF_OPTIONS)
