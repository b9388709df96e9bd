"""Samples of every type and range come back denoised, as they were given."""

import importlib.util
import unittest

import avdenoise
import numpy as np
from package_test import FAST, clean, error, noisy

PICTURE = clean(channels=(3,))
VIDEO = noisy(PICTURE)
# As (offset, gain) on 8-bit levels.
SCALES = {
    "0 to 1": (0, 1 / 255),
    "0 to 255": (0, 1),
    "0 to 65535": (0, 257),
    "-1 to 1": (-1, 2 / 255),
    "mean and deviation": (np.array([-2.1, -2.0, -1.8]), 1 / 58),
    "kelvin": (290, 1 / 25),
    "tiny": (0, 1e-9),
    "noise round 0": (-0.5, 1 / 255),
}


def streamed(video, **options):
    return np.stack([result.frame for result in avdenoise.Denoiser(**options).stream(video)])


class Case(unittest.TestCase):
    def assert_clean(self, levels, picture=PICTURE, slack=0.1):
        """Within `slack` of what 8 bits reach, which leaves about a quarter of the noise."""
        expected = error(avdenoise.denoise(VIDEO, **FAST), PICTURE)
        self.assertLess(expected, 3)
        self.assertLess(error(levels, picture), (1 + slack) * expected)


class Types(Case):
    def test_each_comes_back_in_its_byte_order(self):
        for name, offset, gain in (
            ("u2", 0, 257),
            ("i2", -32768, 257),
            ("i2", -1024, 16),
            ("i2", 0, 1),
            ("f2", 0, 1 / 255),
            ("f4", 0, 1 / 255),
            ("f8", 0, 1 / 255),
        ):
            for run in (avdenoise.denoise, streamed):
                with self.subTest(name=name, gain=gain, run=run.__name__):
                    video = (VIDEO * float(gain) + offset).astype(name)
                    result = run(video, **FAST)
                    self.assertEqual(result.dtype, video.dtype)
                    # At a gain of 16, the picture spans six of the 8-bit levels that its motion is found on.
                    self.assert_clean((result.astype(float) - offset) / gain, slack=0.15 if gain == 16 else 0.1)
            swapped = video.astype(video.dtype.newbyteorder())
            result = avdenoise.denoise(swapped, **FAST)
            self.assertEqual(result.dtype, swapped.dtype)
            np.testing.assert_array_equal(result, avdenoise.denoise(video, **FAST))
            self.assertEqual(avdenoise.Denoiser(max_delay=0, **FAST).push(swapped[0])[0].frame.dtype, swapped.dtype)

    def test_a_few_counts_fare_as_they_do_in_8_bits(self):
        picture = np.broadcast_to(np.linspace(9, 21, 64), (3, 48, 64))
        counts = np.round(picture + np.random.default_rng(3).normal(0, 0.85, picture.shape))
        for dtype in (np.uint8, np.int16, np.float32):
            with self.subTest(dtype=dtype):
                self.assertLess(np.std(avdenoise.denoise(counts.astype(dtype), **FAST) - picture), 0.5)

    def test_doubles_far_from_0_keep_their_precision(self):
        self.assert_clean((avdenoise.denoise(VIDEO / 255.0 + 1e6, **FAST) - 1e6) * 255)

    def test_alpha_and_a_strength_of_0_keep_their_bits(self):
        for dtype in (np.float16, np.float32, np.float64, np.int16):
            video = np.random.default_rng(2).normal(0, 90, (3, 24, 32, 4)).astype(dtype)
            np.testing.assert_array_equal(streamed(video, **FAST)[..., 3], video[..., 3])
            np.testing.assert_array_equal(avdenoise.denoise(video[..., 0], strength=0), video[..., 0])

    def test_int16_does_not_wrap_at_its_ends(self):
        video = np.clip((VIDEO - 128.0) * 1500, -32768, 32767).astype(np.int16)
        self.assertLess(np.abs(avdenoise.denoise(video, **FAST) - video.astype(float)).max(), 60000)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_tensors_of_each_type_and_range_stay_on_their_device(self):
        import torch

        video = torch.from_numpy(VIDEO).to("cuda" if torch.cuda.is_available() else "cpu")
        for dtype in (torch.int16, torch.float16, torch.bfloat16, torch.float32, torch.float64):
            given = (video.to(dtype) - 128).requires_grad_(dtype.is_floating_point)
            result = avdenoise.denoise(given, **FAST)
            self.assertEqual((result.dtype, result.device), (dtype, video.device))
            self.assert_clean(result.double().cpu().numpy() + 128)
            self.assertTrue(torch.equal(avdenoise.denoise(given, strength=0), given))

    @unittest.skipUnless(importlib.util.find_spec("cupy"), "CuPy is not installed")
    def test_cupy_arrays_of_each_type_and_range_stay_so(self):
        import cupy

        for dtype in (np.int16, np.float16, np.float32, np.float64):
            result = avdenoise.denoise(cupy.asarray(VIDEO.astype(dtype) - 128), **FAST)
            self.assertEqual((type(result), result.dtype), (cupy.ndarray, dtype))
            self.assert_clean(result.get().astype(float) + 128)


class Ranges(Case):
    def test_floats_on_any_scale_lose_their_noise(self):
        for name, (offset, gain) in SCALES.items():
            for run in (avdenoise.denoise, streamed):
                with self.subTest(name, run=run.__name__):
                    self.assert_clean((run((VIDEO * float(gain) + offset).astype("f4"), **FAST) - offset) / gain)

    def test_floats_from_0_to_1_go_to_the_library_as_they_are(self):
        video = (VIDEO / 255).astype("f4")
        video[2, 20, 20] = 3
        expected = avdenoise.denoise(video, value_range=(0, 1), **FAST)
        np.testing.assert_array_equal(avdenoise.denoise(video, **FAST), expected)
        np.testing.assert_array_equal(streamed(video, **FAST), expected)

    def test_a_small_picture_on_black_is_found_beside_samples_that_are_no_numbers(self):
        video = np.zeros((6, 160, 160, 3), "f4")
        video[:, 50:98, 40:104], video[:, :4], video[:, -4:] = VIDEO, np.nan, np.inf
        result = avdenoise.denoise(video, **FAST)
        self.assertLess(error(result[:, 50:98, 40:104], PICTURE), 4)
        np.testing.assert_array_equal(result[:, [0, -1]], video[:, [0, -1]])

    def test_linear_light_is_cleaned_in_the_shadows_and_in_the_highlights(self):
        for peak in (1, 2.5, 20.5):
            light = clean() / 1000
            light[:, :, 48:] += peak - 0.128
            video = light + np.random.default_rng(3).normal(0, 0.02, light.shape)
            result = avdenoise.denoise(video.astype("f4"), **FAST)
            for part in (np.s_[:, :, :44], np.s_[:, :, 52:]):
                self.assertLess(error(result[part], light[part]), 0.01, (peak, part))

    def test_light_beyond_black_and_white_goes_to_the_library_as_it_is(self):
        light = clean() / 1000 - 0.1
        light[:, :, 48:] += 4
        for sigma in (0.003, 0.03):
            video = (light + np.random.default_rng(3).normal(0, sigma, light.shape)).astype("f2")
            expected = streamed(video.astype("f4"), value_range=(0, 1), **FAST)
            np.testing.assert_array_equal(streamed(video.astype("f4"), **FAST), expected)
            np.testing.assert_array_equal(avdenoise.denoise(video, **FAST), expected.astype("f2"))

    def test_a_stream_may_start_black_and_grow_brighter(self):
        gains = np.repeat([0, 1 / 255, 1 / 8, 1], len(VIDEO))[:, None, None, None]
        video = np.tile(VIDEO, (4, 1, 1, 1)) * gains
        denoiser = avdenoise.Denoiser(**FAST)
        results = list(denoiser.stream(video))
        self.assertEqual([result.index for result in results], list(range(len(video))))
        frames = np.stack([result.frame for result in results])
        for first in (6, 12, 18):
            self.assertLess(error(frames[first : first + 6] / gains[first], PICTURE), 4, first)
        self.assertLess(error(avdenoise.denoise(video, **FAST)[18:], PICTURE), 4)
        again = [result.frame for result in denoiser.stream(VIDEO / 255)]
        np.testing.assert_array_equal(again, streamed(VIDEO / 255, **FAST))

    def test_chroma_may_lie_round_0_or_round_the_middle(self):
        for gain, centre in ((1 / 255, 0), (1 / 255, 0.5), (1, 0), (1, 128)):
            offsets = (0, centre - 128 * gain, centre - 128 * gain)
            frames = [tuple(frame[..., i] * float(gain) + offsets[i] for i in range(3)) for frame in VIDEO]
            results = [np.stack(result.frame, -1) for result in avdenoise.Denoiser(**FAST).stream(frames)]
            self.assertLess(error((np.stack(results) - offsets) / gain, PICTURE), 3.5, (gain, centre))

    def test_levels_count_from_black_to_white_whatever_range_is_used(self):
        dark = (PICTURE - 78) / 1000
        video = dark + np.random.default_rng(4).normal(0, 8 / 255, dark.shape)
        for options in ({}, {"sigma": 8}):
            results = list(avdenoise.Denoiser(**options, **FAST).stream(video))
            self.assertAlmostEqual(results[3].sigma[0], 8, delta=1)
            self.assertLess(error(np.stack([result.frame for result in results]), dark), 3 / 255)

    def test_an_option_that_needs_black_and_white_asks_for_them(self):
        for offset, gain in (SCALES["0 to 255"], SCALES["-1 to 1"]):
            video, value_range = VIDEO * float(gain) + offset, (offset, offset + 255 * gain)
            for name, value in (("sigma", 8), ("depth", 8), ("deflicker", 1)):
                for run in (avdenoise.denoise, streamed):
                    with self.assertRaisesRegex(ValueError, f"{name}.*value_range"):
                        run(video, **{name: value}, **FAST)
            self.assert_clean((avdenoise.denoise(video, sigma=8, value_range=value_range, **FAST) - offset) / gain)
            self.assert_clean(avdenoise.denoise(video, depth=8, value_range=value_range, **FAST))
