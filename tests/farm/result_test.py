"""The joined file is what a single run writes, or there is none."""

import json
import os
from pathlib import Path

from workspace import LOSSLESS, OPEN_GOP, TONE, UNFILTERED, VARIABLE_RATE, Workspace, run


class Result(Workspace):
    def check(self, source, output, *options, parts=3, lossy=False, status=0):
        before = self.files()
        log = self.farm(
            source, output, "--device", "cpu", "--parts", str(parts), "--jobs", "2", *options, status=status
        )
        self.assertIn(f"in {parts} part(s)", log)
        self.assertEqual(self.files(), sorted([*before, output]))
        self.assert_as_single_run(source, output, *options, lossy=lossy, status=status)
        return log

    def test_a_lossless_film_keeps_every_frame_time_and_track(self):
        Path("subtitles.srt").write_text("1\n00:00:00,500 --> 00:00:03,000\nAcross parts\n")
        Path("tags.txt").write_text(";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/10\nSTART=5\nEND=30\ntitle=One\n")
        self.make(
            "in.mkv",
            f"{TONE} -i subtitles.srt -i tags.txt -map 1 -map 0 -map 2 -map_metadata 3 {VARIABLE_RATE} {OPEN_GOP} "
            "-c:a flac -metadata:s:a language=fra -disposition:s forced -attach tags.txt "
            "-metadata:s:t mimetype=text/plain -output_ts_offset 0.7",
            frames=150,  # Far enough for the last part to seek.
        )
        self.check("in.mkv", "out.mkv", *LOSSLESS)
        self.assertEqual(len(self.contents("out.mkv")["streams"]), 4)

    def test_a_crop_repairs_a_pixel_format_and_dither_reach_every_part(self) -> None:
        self.make("in.mkv", "-pix_fmt yuv422p10le -c:v ffv1")
        options = ("--crop", "48:32:8:8", "--dirt", "1", "--deflicker", "1", "--pixel-format", "yuv420p", "--dither")
        self.check("in.mkv", "out.mkv", *LOSSLESS, *options)

    def test_zones_and_a_moving_mask_count_the_whole_films_frames(self) -> None:
        self.make("in.mov", "-c:v ffv1 -timecode 01:00:00:00", frames=150)  # Far enough for the last part to seek.
        self.make("mask.mkv", "-pix_fmt gray -c:v ffv1", frames=150)
        zones = ("45,55,strength=0", "3s,4.5s,strength=1.5,shadows=0.5", "01:00:05:10,,chroma-strength=0")
        self.check("in.mov", "out.mkv", *LOSSLESS, "--mask", "mask.mkv", *(f"--zone={zone}" for zone in zones))

    def test_each_part_keeps_its_grain(self) -> None:
        self.make("in.mkv", frames=12)
        av1 = ("--preset", "veryfast", "--codec", "libaom-av1", "--encoder-option", "cpu-used=8", "--keep-grain")
        self.check("in.mkv", "out.mkv", *av1, parts=2, lossy=True)
        shown, bare = (
            run("ffmpeg", "-c:v", "libdav1d", *option, "-i", "out.mkv", "-f", "framemd5", "-").stdout.splitlines()[-12:]
            for option in ([], ["-export_side_data", "film_grain"])
        )
        self.assertEqual((len(shown), set(shown) & set(bare)), (12, set()))

    def test_times_are_rounded_once_for_a_coarser_container(self):
        self.make("in.mp4", f"{TONE} {OPEN_GOP} -c:a aac", frames=40)
        self.check("in.mp4", "out.mkv", *UNFILTERED, "--codec", "ffv1")

    def test_reordered_frames_decode_at_their_times(self):
        self.make("plain.mp4", f"{TONE} {VARIABLE_RATE} {OPEN_GOP} -c:a aac", frames=60)
        self.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 -timecode 01:00:00:00 in.mov")
        self.check("in.mov", "h264.mp4", *UNFILTERED, "--encoder-option", "preset=veryfast", lossy=True)
        self.check("in.mov", "hevc.mov", *UNFILTERED, "--codec", "libx265", "--depth", "10", lossy=True)

    def test_a_broadcast_stream_that_must_be_decoded_to_be_counted(self):
        self.make("in.ts", f"{TONE} -c:v libx264 -preset veryfast -flags +ildct -c:a mp2")
        self.check("in.ts", "out.mov", *UNFILTERED, "--codec", "ffv1", parts=2)

    def test_an_avi_whose_video_starts_after_its_audio(self):
        self.make("in.mkv", f"{TONE} -vf setpts=PTS+0.2/TB -c:v ffv1 -c:a pcm_s16le", frames=6)
        self.check("in.mkv", "out.avi", *UNFILTERED, parts=2)

    def test_y4m_and_a_reference_clip(self):
        self.make("in.y4m", "", frames=6)
        self.ffmpeg("-i in.y4m -vf boxblur=1 guide.y4m")
        self.check("in.y4m", "out.y4m", "--preset", "veryfast", "--reference", "guide.y4m", parts=2)

    def test_a_truncated_film_is_shorter_than_its_header_says(self):
        self.make("in.mkv")
        os.truncate("in.mkv", os.path.getsize("in.mkv") // 2)
        log = self.check("in.mkv", "out.mkv", *UNFILTERED, status=3)
        self.assertIn("is damaged", log)

    def test_a_frame_lost_to_damage_is_not_made_up_for_with_a_repeat(self):
        self.make("sound.mkv", "-c:v png", frames=30)
        self.ffmpeg(r"-i sound.mkv -c copy -bsf:v noise=amount='eq(n\,10)' in.mkv")
        self.use_stand_in()
        job = ("in.mkv", "out.mkv", "--device", "cpu", "--parts", "3", "--jobs", "3", "--retries", "0", *UNFILTERED)
        # The last part is made first, so it knows of no damage, and seeks.
        wait = "until [[ $frames == *: || -e $output.parts/farm/2.done ]]; do sleep 0.05; done"
        self.assertIn("makes the rest again", self.farm(*job, status=1, BEFORE_PART=wait))
        self.assertFalse(os.path.exists("out.mkv"))
        self.farm(*job, status=3)
        self.assert_as_single_run("in.mkv", "out.mkv", *UNFILTERED, status=3)

    def test_a_crop_is_found_once_and_graphs_reach_over_parts(self) -> None:
        self.make("in.mkv", f"{TONE} -vf pad=64:64:0:8,setfield=tff -c:v ffv1 -c:a flac", frames=30)
        graphs = ("--vf-before", "decimate", "--vf-after", "bwdif")
        self.assertEqual(self.check("in.mkv", "out.mkv", *LOSSLESS, "--crop", "auto", *graphs).count("black bars"), 1)

    def test_a_batch_goes_film_by_film_with_its_spares_and_its_report(self) -> None:
        os.mkdir("in")
        self.make("in/a.webm", "-c:v libvpx", frames=8)
        Path("in/b.mkv").write_text("no video")
        self.make("in/c.mkv", frames=8)
        batch = ("--output-dir", "out", "--recursive", "in", "--report", "r.json", "--parts", "2", *LOSSLESS)
        self.assertIn("2 done (0 from damaged input), 0 skipped, 1 failed", self.farm(*batch, status=1))
        self.assertEqual(sorted(os.listdir("out")), ["a.mkv", "c.mkv"])
        self.assert_as_single_run("in/c.mkv", "out/c.mkv", *LOSSLESS)
        frames = json.loads(Path("r.json").read_text())["files"][2]["report"]["frames"]
        self.assertEqual([frame["index"] for frame in frames], [*range(8)])

    def test_x265_may_run_on_unlike_machines(self) -> None:
        self.use_stand_in()
        self.make("in.mkv", frames=10)
        job = ("in.mkv", "out.mkv", "--device", "cpu", "--parts", "2", *UNFILTERED, "--codec", "libx265")
        one_core = f"[[ $frames != 5: ]] || taskset -pc {min(os.sched_getaffinity(0))} $$ >/dev/null"
        self.farm(*job, BEFORE_PART=one_core)
        self.assertEqual(self.contents("out.mkv", lossy=True)["frames"], self.contents("in.mkv", lossy=True)["frames"])
