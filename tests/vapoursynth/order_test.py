"""Frames asked for in any order equal the program's, and the usual orders take linear work."""

import random
import unittest
from collections.abc import Callable

import vapoursynth as vs
from support import CUT, REPEATS, core, denoise, differing, noisy_clip, read, run_program, samples, tap

LENGTH = 300
SOURCE = noisy_clip(LENGTH)
PROGRAM = run_program(SOURCE)


def inputs_of_a_seek() -> list[int]:
    """Those that one lone frame takes, counted from that frame."""
    fetched: list[int] = []
    denoise(tap(SOURCE, fetched.append), field_order="progressive").get_frame(LENGTH // 2)
    return sorted(n - LENGTH // 2 for n in fetched)


SEEK_INPUTS = inputs_of_a_seek()
SEEK, DELAY = len(SEEK_INPUTS), SEEK_INPUTS[-1]


class OnOneThread(unittest.TestCase):
    threads = 1

    def setUp(self) -> None:
        core.num_threads = self.threads
        self.fetched: list[int] = []
        self.clip = denoise(tap(SOURCE, self.fetched.append))
        core.std.SetVideoCache(self.clip, mode=0)

    def expect(self, frames: list[bytes], numbers: list[int]) -> None:
        self.assertEqual(differing(frames, [PROGRAM.frames[n] for n in numbers]), [])

    def expect_interleaved(self, edit: Callable[[vs.VideoNode], vs.VideoNode], *places: range) -> None:
        clip = core.std.Interleave([edit(self.clip[place.start : place.stop]) for place in places])
        numbers = [edit(place)[i] for i in range(len(places[0])) for place in places]
        self.expect(read(clip), numbers)

    def test_a_seek_takes_what_the_manual_says(self) -> None:
        reach, delay, lead = 32, 25, 8  # Of `veryfast` on the CPU.
        self.assertEqual(SEEK_INPUTS, list(range(-reach - lead, delay + 1)))

    def test_in_order_fetches_each_frame_about_once(self) -> None:
        self.expect(read(self.clip), list(range(LENGTH)))
        self.assertLess(len(self.fetched), 1.1 * LENGTH)

    def test_in_order_from_the_middle_seeks_once(self) -> None:
        self.expect(read(self.clip[200:]), list(range(200, LENGTH)))
        self.assertLess(len(self.fetched), 100 + SEEK)

    def test_slightly_out_of_order_never_seeks(self) -> None:
        chance = random.Random(2)
        order = sorted(range(LENGTH), key=lambda n: n + chance.uniform(0, 24))
        self.expect(read(self.clip, order), order)
        self.assertLess(len(self.fetched), 1.1 * LENGTH)

    def test_a_later_temporal_filter_never_seeks(self) -> None:
        middle_alone = [0] * 10 + [1] + [0] * 10
        self.expect(read(core.std.AverageFrames(self.clip, middle_alone)), list(range(LENGTH)))
        self.assertLess(len(self.fetched), 1.1 * LENGTH)

    def test_backwards_seeks_once_for_many_frames(self) -> None:
        self.expect(read(self.clip[::-1]), list(range(LENGTH))[::-1])
        self.assertLess(len(self.fetched), 4 * LENGTH)

    def test_shuffled_all_at_once(self) -> None:
        order = [*random.Random(3).sample(range(LENGTH), 16), CUT, REPEATS[1], 0, LENGTH - 1, CUT]
        futures = [self.clip.get_frame_async(n) for n in order]
        self.expect([samples(future.result()) for future in futures], order)
        self.assertLess(len(self.fetched), 2 * SEEK * len(order))

    def test_readers_far_apart_get_a_cursor_each(self) -> None:
        self.expect_interleaved(lambda part: part, range(60), range(120, 180), range(240, 300))
        self.assertLess(len(self.fetched), 180 + 8 * SEEK)

    def test_readers_just_beyond_the_kept_frames_get_a_cursor_each(self) -> None:
        self.expect_interleaved(lambda part: part, range(100), range(50, 150))
        self.assertLess(len(self.fetched), 200 + 4 * SEEK)

    def test_readers_that_go_backwards_get_a_cursor_each(self) -> None:
        self.expect_interleaved(lambda part: part[::-1], range(80, 120), range(240, 280))
        self.assertLess(len(self.fetched), 4 * 80 + 4 * SEEK)

    def test_a_broken_source_frame_fails_its_neighbours_alone(self) -> None:
        broken = {150}

        def check(n: int) -> None:
            if n in broken:
                raise ValueError("unreadable")

        clip = denoise(tap(SOURCE, check))
        first_hit = 150 - DELAY
        self.expect(read(clip, [first_hit - 1]), [first_hit - 1])
        for future in [clip.get_frame_async(n) for n in range(first_hit, first_hit + 8)]:
            self.assertRaisesRegex(vs.Error, "unreadable", future.result)
        self.expect(read(clip, [250, first_hit - 2]), [250, first_hit - 2])
        self.assertRaisesRegex(vs.Error, "unreadable", clip.get_frame, 150)
        broken.clear()
        self.expect(read(clip, [150, first_hit]), [150, first_hit])

    def test_it_can_be_its_own_source_and_reference(self) -> None:
        first = denoise(SOURCE[:90])
        self.assertEqual(differing(read(denoise(first, reference=first)), run_program(first, first).frames), [])


class OnEightThreads(OnOneThread):
    threads = 8


class Stalls(unittest.TestCase):
    def test_a_frame_that_never_arrives_is_an_error(self) -> None:
        """Caching an inner node makes VapourSynth say that a picture is there when it has gone."""
        core.num_threads = 1
        for place in range(2):
            clip = denoise(SOURCE, algorithm="bilateral")
            core.std.SetVideoCache(clip, mode=0)
            inner = clip.dependencies[place]
            core.std.SetVideoCache(inner, mode=1, fixedsize=True, maxsize=LENGTH)
            inner.get_frame(200)
            clip.get_frame(100)
            self.assertRaisesRegex(vs.Error, "no progress: frame 200", clip.get_frame, 200)


class Properties(unittest.TestCase):
    def test_they_pass_through_and_gain_the_programs_report(self) -> None:
        self.assertEqual([frame["index"] for frame in PROGRAM.report if frame["repeat"]], list(REPEATS))
        self.assertEqual(PROGRAM.report[CUT]["scene"], PROGRAM.report[CUT - 1]["scene"] + 1)
        clip = denoise(SOURCE)
        for n in [200, *range(CUT + 5, CUT - 15, -1), *REPEATS, 0]:
            properties = dict(clip.get_frame(n).props)
            starts_scene = n == 0 or PROGRAM.report[n]["scene"] != PROGRAM.report[n - 1]["scene"]
            self.assertEqual(properties.pop("AvdenoiseSceneStart"), starts_scene)
            for sigma, reported in zip(properties.pop("AvdenoiseSigma"), PROGRAM.report[n]["sigma"], strict=True):
                self.assertAlmostEqual(sigma, reported, delta=0.001)
            self.assertEqual(properties.pop("AvdenoiseRepairedShare"), 0)
            self.assertEqual(properties.pop("AvdenoiseExposureChange"), 1)
            self.assertEqual(properties, dict(SOURCE.get_frame(n).props))
