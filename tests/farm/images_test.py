"""Image sequences as the farm's input and output."""

import os
from pathlib import Path

from workspace import LOSSLESS, UNFILTERED, Workspace

JOB = ("--device", "cpu", "--parts", "3", "--jobs", "2")


def contents_of(folder: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


class Images(Workspace):
    def setUp(self) -> None:
        super().setUp()
        for folder in ("in", "out", "single"):
            os.mkdir(folder)
        self.make("in/%04d.dpx", "-pix_fmt gbrp10le -start_number 95", frames=12)

    def test_images_are_those_of_a_single_run_with_damage_too(self) -> None:
        os.remove("in/0097.dpx")
        os.truncate("in/0100.dpx", 10)
        log = self.farm("in/%04d.dpx", "out/%d.dpx", *JOB, "--preset", "veryfast", status=3)
        self.assertEqual((log.count("0097.dpx is missing"), log.count("0100.dpx is damaged")), (1, 1))
        self.denoise("in/%04d.dpx", "single/%d.dpx", "--preset", "veryfast", status=3)
        self.assertEqual(len(contents_of("out")), 10)
        self.assertTrue(contents_of("out") == contents_of("single"))

    def test_images_become_a_video_at_their_rate(self) -> None:
        os.truncate("in/0097.dpx", 10)
        options = (*LOSSLESS, "--frame-rate", "18", "--crop", "48:32:8:8")
        self.farm("in/%04d.dpx", "out.mkv", *JOB, *options, status=3)
        self.assert_as_single_run("in/%04d.dpx", "out.mkv", *options, status=3)

    def test_damage_may_take_the_first_image_and_whole_parts(self) -> None:
        for number in (95, *range(99, 103), 106):
            os.truncate(f"in/{number:04}.dpx", 10)
        log = self.farm("in/%04d.dpx", "out/%d.dpx", *JOB, *UNFILTERED, status=3)
        self.assertEqual(log.count("0095.dpx is damaged"), 1)
        self.assertEqual(len(contents_of("out")), 6)
        self.farm("in/%04d.dpx", "out.mkv", *JOB, *LOSSLESS, status=3)
        self.assert_as_single_run("in/%04d.dpx", "out.mkv", *LOSSLESS, status=3)

    def test_the_last_mark_in_a_name_is_the_number(self) -> None:
        Path("out/50%dark_0095.dpx").touch()
        self.assertIn("50%dark_0095.dpx: the file exists", self.farm("in/%04d.dpx", "out/50%dark_%04d.dpx", status=1))

    def test_only_the_same_job_or_a_flag_may_touch_existing_images(self) -> None:
        self.use_stand_in()
        job = ("in/%04d.dpx", "out/%04d.dpx", *JOB, "--retries", "0", *UNFILTERED)
        self.farm(*job, status=1, BEFORE_PART="[[ $frames != 8: ]] || exit 1")
        self.take_calls()
        self.farm(*job)
        self.assertEqual(self.take_ranges(), ["8:"])
        self.assertTrue(contents_of("out") == contents_of("in"))

        self.assertIn("0095.dpx: the file exists", self.farm(*job, status=1))
        self.assertIn("would overwrite", self.farm("in/%04d.dpx", "in/00%d.dpx", "--overwrite", status=2))
        os.remove("out/0101.dpx")
        Path("out/0102.dpx").write_bytes(b"kept")
        self.farm(*job, "--skip-existing")
        self.assertTrue(contents_of("out") == contents_of("in") | {"0102.dpx": b"kept"})

    def test_a_part_whose_images_were_lost_or_spoilt_is_made_again(self) -> None:
        self.use_stand_in()
        job = ("in/%04d.dpx", "out/%04d.dpx", *JOB, "--retries", "0", *UNFILTERED)
        self.farm(*job, status=1, BEFORE_PART="[[ $frames != 8: ]] || exit 1")
        self.take_calls()
        os.remove("out/0096.dpx")
        os.truncate("out/0100.dpx", 3000)
        self.farm(*job)
        self.assertEqual(self.take_ranges(), ["0:4", "4:8", "8:"])
        self.assertTrue(contents_of("out") == contents_of("in"))

    def test_jpegs_of_several_sizes_are_those_of_a_single_run(self) -> None:
        self.make("in/%d.jpg", "-q:v 2", frames=6)
        self.make("in/%d.jpg", "-q:v 2 -s 48x64 -start_number 4", frames=2)
        self.farm("in/%d.jpg", "out/%d.jpg", *JOB, "--preset", "veryfast")
        self.denoise("in/%d.jpg", "single/%d.jpg", "--preset", "veryfast")
        self.assertEqual(len(contents_of("out")), 6)
        self.assertTrue(contents_of("out") == contents_of("single"))

    def test_a_film_that_has_lost_a_frame_does_not_pass_for_whole_images(self) -> None:
        self.make("in.avi", "-c:v mjpeg", frames=12)
        frames = Path("in.avi").read_bytes().split(b"\xff\xd8\xff")
        frames[3] = bytes(len(frames[3]) - 12) + frames[3][-12:]
        Path("in.avi").write_bytes(b"\xff\xd8\xff".join(frames))
        self.assertIn("misnumbered", self.farm("in.avi", "out/%d.png", *JOB, *UNFILTERED, status=1))
