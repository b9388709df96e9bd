"""The program of an unpacked download. AVDENOISE_PROGRAM is its path, and Wine runs it if it is for Windows."""

import contextlib
import os
import pty
import signal
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["AVDENOISE_PROGRAM"]
IS_WINDOWS = PROGRAM.endswith(".exe")
COMMAND = [*(["wine"] if IS_WINDOWS else []), PROGRAM, "--preset", "veryfast"]
SEPARATOR = "\\" if IS_WINDOWS else "/"
windows_only = unittest.skipUnless(IS_WINDOWS, "this is for Windows")
# Every byte that a stream in text mode would change or stop at.
VIDEO = b"YUV4MPEG2 W16 H16 F25:1 Cmono\n" + (b"FRAME\n" + b"\r\n\x1a\n" * 64) * 3


class Program(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = "-f lavfi -i testsrc2=s=192x128:d=0.2,noise=alls=10:allf=t -pix_fmt yuv420p -c:v ffv1 in.mkv"
        self.output_of("ffmpeg", "-v", "error", *source.split())

    def output_of(self, *command, status=0, stdin=b""):
        result = subprocess.run(command, cwd=self.folder, input=stdin, capture_output=True, timeout=300)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout if status == 0 else result.stderr

    def denoise(self, *arguments, **expected):
        return self.output_of(*COMMAND, *arguments, **expected)

    def video_of(self, name):
        question = "-v error -count_frames -show_entries stream=codec_name,pix_fmt,nb_read_frames -of csv=p=0"
        return self.output_of("ffprobe", *question.split(), f"./{name}").decode().split()[0].rstrip(",")

    def test_each_encoder_writes_what_the_program_reads_again(self):
        for encoder, depth, expected in (
            ("libx264", 8, "h264,yuv420p,5"),
            ("libx264", 10, "h264,yuv420p10le,5"),
            ("libx265", 10, "hevc,yuv420p10le,5"),
            ("libx265", 12, "hevc,yuv420p12le,5"),
            ("libsvtav1", 10, "av1,yuv420p10le,5"),
            ("libaom-av1", 8, "av1,yuv420p,5"),
            ("libvpx-vp9", 10, "vp9,yuv420p10le,5"),
        ):
            with self.subTest(encoder=encoder, depth=depth):
                self.denoise("in.mkv", "coded.mkv", "--codec", encoder, "--depth", str(depth), "--overwrite")
                self.assertEqual(self.video_of("coded.mkv"), expected)
                self.assertEqual(self.denoise("coded.mkv", "-", "--strength", "0").count(b"FRAME\n"), 5)

    def test_each_kind_of_image_is_written_and_read(self):
        for extension in ("png", "jpg", "tif", "exr", "dpx"):
            with self.subTest(extension):
                pattern = f"{extension}{SEPARATOR}%03d.{extension}"
                (self.folder / extension).mkdir()
                self.denoise("in.mkv", pattern)
                self.denoise(pattern, f"{extension}.mkv", "--depth", "16")
                self.assertTrue(self.video_of(f"{extension}.mkv").endswith(",5"))

    def test_zimg_is_there(self):
        self.denoise("in.mkv", "out.mkv", "--vf-after", "zscale=w=96:h=64")
        self.assertTrue(self.video_of("out.mkv").endswith(",5"))

    def test_pipes_pass_every_byte(self):
        self.assertEqual(self.denoise("-", "-", "--strength", "0", stdin=VIDEO).split(b"\n", 1)[1], VIDEO[30:])

    def test_names_may_be_long_and_in_any_script(self):
        folder = Path(*["a folder with a long name " * 3 + "x"] * 4)
        (self.folder / folder).mkdir(parents=True)
        name = f"{folder}/Été 映画 🎬"
        (self.folder / "in.mkv").rename(self.folder / f"{name}.mkv")
        self.denoise(f"{name}.mkv", f"{name}.tif", "--frames", "0:1")
        self.denoise(f"{name}.tif", f"{name}.png")
        self.assertIn("映画 🎬.png", self.denoise(f"{name}.tif", f"{name}.png", status=1).decode())
        self.denoise(f"{name}.mkv", f"{name}%d.exr")
        self.denoise(f"{name}%d.exr", f"{name} 2.mkv", "--resume", "--depth", "16")
        self.assertEqual(self.video_of(f"{name} 2.mkv")[-2:], ",5")
        self.assertFalse((self.folder / f"{name} 2.mkv.parts").exists())

    def test_a_name_that_starts_with_a_slash_is_no_option(self):
        self.denoise(self.folder / "in.mkv", self.folder / "out.mkv")
        self.assertTrue(self.video_of("out.mkv").endswith(",5"))

    def test_the_input_is_not_replaced_under_another_name(self):
        os.link(self.folder / "in.mkv", self.folder / "link.mkv")
        self.assertIn(b"would overwrite", self.denoise("in.mkv", "link.mkv", "--overwrite", status=2))

    @windows_only
    def test_wildcards_are_expanded(self):
        (self.folder / "é.mkv").write_bytes((self.folder / "in.mkv").read_bytes())
        self.denoise("--output-dir", "out", ".\\*.mkv")
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["in.mkv", "é.mkv"])

    @windows_only
    def test_names_that_differ_only_in_case_are_one_file(self):
        self.assertIn(b"would overwrite", self.denoise("in.mkv", "IN.MKV", "--overwrite", status=2))
        self.denoise("in.mkv", "out.mkv", "--report", "OUT.mkv", status=2)

    @windows_only
    def test_images_whose_names_differ_only_in_case_are_not_replaced(self):
        self.denoise("in.mkv", "s_%03d.png")
        before = (self.folder / "s_001.png").read_bytes()
        self.denoise("in.mkv", "s_%03d.PNG", "--resume", "--strength", "0", status=1)
        self.denoise("s_%03d.png", "S_0%02d.png", "--overwrite", status=2)
        self.assertEqual((self.folder / "s_001.png").read_bytes(), before)

    @windows_only
    def test_the_work_is_kept_if_the_old_output_is_open(self):
        (self.folder / "out.mkv").write_text("old")
        (self.folder / "run.bat").write_text(f'"{PROGRAM}" in.mkv out.mkv --overwrite <out.mkv'.replace("/", "\\"))
        self.assertIn(b"out.new.mkv", self.output_of("wine", "cmd", "/c", "run.bat", status=1))
        self.assertEqual((self.folder / "out.mkv").read_text(), "old")
        self.assertTrue(self.video_of("out.new.mkv").endswith(",5"))
        self.assertIn(b"out.new2.mkv", self.output_of("wine", "cmd", "/c", "run.bat", status=1))

    def test_a_terminal_gets_a_progress_bar(self):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 100))
        shown = b""
        command = [*COMMAND, "in.mkv", "é.mkv"]
        with subprocess.Popen(command, cwd=self.folder, stdin=theirs, stdout=theirs, stderr=theirs) as run:
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # Its end is an error.
                while chunk := terminal.read(4096):
                    shown += chunk
        self.assertEqual(run.returncode, 0)
        self.assertIn("é.mkv", shown.decode())
        self.assertRegex(shown, rb"\[#+")

    def test_ctrl_c_leaves_the_old_output_and_nothing_else(self):
        old = (self.folder / "in.mkv").read_bytes()
        with subprocess.Popen([*COMMAND, "-", "in.mkv", "--overwrite"], cwd=self.folder, stdin=subprocess.PIPE) as run:
            run.stdin.write(VIDEO)
            while len(os.listdir(self.folder)) == 1:
                self.assertIsNone(run.poll())
                run.stdin.write(VIDEO[30:])
                run.stdin.flush()
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
            self.assertNotEqual(run.wait(60), 0)
        self.assertEqual(os.listdir(self.folder), ["in.mkv"])
        self.assertEqual((self.folder / "in.mkv").read_bytes(), old)
