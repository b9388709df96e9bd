// TIFF in its many layouts, made and inspected with libtiff.

#include <tiffio.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>

#include "image_workspace.hpp"

namespace avdenoise::media::test {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

Tiff open_tiff(const std::string& name, const char* mode = "r") {
  TIFFSetWarningHandler(nullptr);
  return {TIFFOpen(name.c_str(), mode), TIFFClose};
}

struct Form {
  int channels = 3;
  int bits = 16;
  int type = SAMPLEFORMAT_UINT;
  int photometric = channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
  bool is_tiled = false;
  bool is_planar = false;
  const char* mode = "w";
};

/// `count` of the levels, from `first` on and `step` apart, as a row of a TIFF.
std::string packed(const float* first, int count, int step, const Form& form) {
  std::string row((count * form.bits + 7) / 8, '\0');
  for (int at = 0; at < count; ++at) {
    const float level = first[std::ptrdiff_t{at} * step];
    const long sample = std::lround(level * (std::exp2(form.bits) - 1) -
                                    (form.type == SAMPLEFORMAT_INT ? std::exp2(form.bits - 1) : 0));
    if (form.bits % 8 == 0) {
      std::memcpy(&row[at * form.bits / 8],
                  form.type == SAMPLEFORMAT_IEEEFP ? static_cast<const void*>(&level) : &sample, form.bits / 8);
      continue;
    }
    for (int bit = 0, place = at * form.bits; bit < form.bits; ++bit, ++place) {
      row[place / 8] = static_cast<char>(row[place / 8] | (sample >> (form.bits - 1 - bit) & 1) << (7 - place % 8));
    }
  }
  return row;
}

void add_page(
    TIFF* tiff, const std::vector<float>& levels, const Form& form, const std::function<void()>& describe = [] {}) {
  constexpr int kTileSide = 16;
  const int height = static_cast<int>(levels.size()) / form.channels / kWidth;
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, kWidth},
                                   {TIFFTAG_IMAGELENGTH, height},
                                   {TIFFTAG_BITSPERSAMPLE, form.bits},
                                   {TIFFTAG_SAMPLESPERPIXEL, form.channels},
                                   {TIFFTAG_SAMPLEFORMAT, form.type},
                                   {TIFFTAG_PHOTOMETRIC, form.photometric},
                                   {TIFFTAG_PLANARCONFIG, form.is_planar ? 2 : 1}}) {
    TIFFSetField(tiff, tag, value);
  }
  const int across = form.is_tiled ? kTileSide : kWidth;
  if (form.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kTileSide);
  TIFFSetField(tiff, form.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kTileSide);
  describe();
  const int planes = form.is_planar ? form.channels : 1;
  std::vector<float> padded = levels;
  padded.resize(4 * levels.size());  // What a tile holds beyond the picture is of no account.
  for (int block = 0, plane = 0; plane < planes; ++plane) {
    for (int top = 0; top < height; top += kTileSide) {
      for (int left = 0; left < kWidth; left += across) {
        std::string bytes;
        for (int y = top; y < top + kTileSide && (form.is_tiled || y < height); ++y) {
          bytes += packed(&padded[(y * kWidth + left) * form.channels + plane], across * form.channels / planes, planes,
                          form);
        }
        ASSERT_GT((form.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, block++, bytes.data(),
                                                                                 std::ssize(bytes)),
                  0);
      }
    }
  }
  TIFFWriteDirectory(tiff);
}

template <class Value = std::uint16_t>
Value field_of(const Tiff& tiff, int tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff.get(), tag, &value);
  return value;
}

/// The current page of a file in the form that the program writes.
std::vector<float> levels_of(const Tiff& tiff) {
  const int bits = field_of(tiff, TIFFTAG_BITSPERSAMPLE);
  const int type = field_of(tiff, TIFFTAG_SAMPLEFORMAT);
  std::vector<float> levels;
  std::string row(TIFFScanlineSize(tiff.get()), '\0');
  for (std::uint32_t y = 0; y < field_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH); ++y) {
    EXPECT_EQ(TIFFReadScanline(tiff.get(), row.data(), y), 1);
    for (std::size_t at = 0; at < row.size(); at += bits / 8) {
      std::uint32_t sample = 0;
      std::memcpy(&sample, &row[at], bits / 8);
      if (type == SAMPLEFORMAT_INT) sample ^= 1U << (bits - 1);
      levels.push_back(type == SAMPLEFORMAT_IEEEFP ? std::bit_cast<float>(sample)
                                                   : static_cast<float>(sample / (std::exp2(bits) - 1)));
    }
  }
  return levels;
}

class Tiffs : public ImageWorkspace {
 protected:
  static void make_tiff(
      const std::vector<float>& levels, const Form& form, const std::function<void(TIFF*)>& describe = [](TIFF*) {}) {
    const Tiff tiff = open_tiff("in.tif", form.mode);
    add_page(tiff.get(), levels, form, [&] { describe(tiff.get()); });
  }

  static void name_extras(TIFF* tiff, std::vector<std::uint16_t> sorts) {
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(sorts.size()), sorts.data());
  }
};

TEST_F(Tiffs, EveryLayoutKeepsItsLevelsAndCanBeDenoised) {
  for (const Form& form :
       {Form{.is_tiled = true}, Form{.bits = 8, .is_planar = true}, Form{.bits = 12, .mode = "wb"},
        Form{.channels = 1, .bits = 14, .is_tiled = true}, Form{.bits = 32, .type = SAMPLEFORMAT_IEEEFP, .mode = "w8"},
        Form{.channels = 1, .type = SAMPLEFORMAT_INT}, Form{.channels = 1, .photometric = PHOTOMETRIC_MINISWHITE},
        Form{.is_tiled = true, .is_planar = true, .mode = "wb8"}}) {
    SCOPED_TRACE(testing::Message() << form.channels << " x " << form.bits << " bits, " << form.mode);
    make_tiff(slope(form.channels, 1), form,
              [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW); });
    copy("in.tif out.tif");
    const Tiff out = open_tiff("out.tif");
    EXPECT_EQ(field_of(out, TIFFTAG_SAMPLEFORMAT), form.type);
    EXPECT_EQ(field_of(out, TIFFTAG_PHOTOMETRIC), form.photometric);
    EXPECT_LT(rms_between(levels_of(out), slope(form.channels, 1)), std::exp2(-form.bits));
    clean("in.tif out.tif");
    EXPECT_LT(rms_between(levels_of(open_tiff("out.tif")), slope(form.channels, 0)), 0.02);
  }
}

TEST_F(Tiffs, CountsInFloatsAreDenoisedAndStayCounts) {
  const auto counts = [](int seed) {
    std::vector<float> levels = slope(1, seed);
    for (float& level : levels) level *= 4000;
    return levels;
  };
  make_tiff(counts(1), {.channels = 1, .bits = 32, .type = SAMPLEFORMAT_IEEEFP});
  copy("in.tif out.tif");
  EXPECT_TRUE(levels_of(open_tiff("out.tif")) == counts(1));
  clean("in.tif out.tif");
  EXPECT_LT(rms_between(levels_of(open_tiff("out.tif")), counts(0)), 0.02 * 4000);
}

TEST_F(Tiffs, PalettesYcbcrAndFfmpegsAlphaShowTheirPicture) {
  for (const char* format : {"pal8", "yuv420p", "rgba", "ya16le"}) {
    SCOPED_TRACE(format);
    encode("in.tif", slope(4, 0), std::string("-pix_fmt ") + format);
    copy("in.tif out.png");
    const int channels = contains(format, "pal") ? 3 : 4;
    EXPECT_LT(rms_between(decoded("out.png", channels), decoded("in.tif", channels)), 0.01);
  }
}

TEST_F(Tiffs, WhatCannotBeDenoisedIsRefusedForItsCause) {
  for (const auto& [form, cause] : {std::pair{Form{.channels = 4, .photometric = PHOTOMETRIC_SEPARATED}, "CMYK"},
                                    {Form{.photometric = PHOTOMETRIC_CIELAB}, "Lab"},
                                    {Form{.channels = 1, .photometric = PHOTOMETRIC_CFA}, "camera raw"},
                                    {Form{.bits = 32}, "32-bit unsigned"}}) {
    make_tiff(slope(form.channels, 1), form);
    expect_refusal("in.tif out.tif", 1, cause);
  }
  expect_refusal("in_%d.dng out_%d.tif", 1, "camera raw");
}

TEST_F(Tiffs, AStackIsAClipAndStaysOneFileWithoutItsThumbnail) {
  {
    const Tiff tiff = open_tiff("in.tif", "w");
    add_page(tiff.get(), std::vector<float>(kWidth), {.channels = 1},
             [&] { TIFFSetField(tiff.get(), TIFFTAG_SUBFILETYPE, 1); });
    for (int page = 1; page <= 4; ++page) {
      add_page(tiff.get(), slope(3, page), {},
               [&] { TIFFSetField(tiff.get(), TIFFTAG_PAGENAME, std::to_string(page).c_str()); });
    }
  }
  copy("in.tif out.tif");
  copy("in.tif out.mkv --codec ffv1");
  clean("in.tif clean.tif");
  const Tiff out = open_tiff("out.tif");
  const Tiff cleaner = open_tiff("clean.tif");
  ASSERT_EQ(TIFFNumberOfDirectories(out.get()), 4);
  std::vector<float> all;
  for (int page = 1; page <= 4; ++page, TIFFReadDirectory(out.get()), TIFFReadDirectory(cleaner.get())) {
    EXPECT_EQ(field_of<const char*>(out, TIFFTAG_PAGENAME), std::to_string(page));
    EXPECT_LT(rms_between(levels_of(out), slope(3, page)), 1e-5);
    EXPECT_LT(rms_between(levels_of(cleaner), slope(3, 0)), 0.02);
    std::ranges::copy(slope(3, page), std::back_inserter(all));
  }
  EXPECT_LT(rms_between(decoded("out.mkv"), all), 1e-5);
  write("page3.png", "precious");
  expect_refusal("in.tif page%d.png --strength 0", 1, "page3.png: the file exists");
  expect_refusal("in.tif out.png --strength 0", 1, "it holds one frame");
  output_of("cp in.tif in1.tif && truncate -s -4000 in.tif");
  expect_refusal("in%d.tif out%d.tif", 1, "several pictures");
  EXPECT_EQ(shell("avdenoise in.tif out.tif --strength 0 --overwrite").status, 3);
}

TEST_F(Tiffs, ImageJsDescriptionStaysWhileItHolds) {
  make_tiff(slope(3, 1), {},
            [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.54\nimages=2\n"); });
  add_page(open_tiff("in.tif", "a").get(), slope(3, 2), {});
  copy("in.tif out.tif");
  EXPECT_TRUE(contains(read("out.tif"), "images=2"));
  const Tiff out = open_tiff("out.tif");
  for (int page = 0; page < 2; ++page, TIFFReadDirectory(out.get())) {
    EXPECT_EQ(field_of(out, TIFFTAG_COMPRESSION), COMPRESSION_ADOBE_DEFLATE);
  }
  copy("in.tif one.tif --frames 0:1");
  EXPECT_FALSE(contains(read("one.tif"), "images=2"));
}

TEST_F(Tiffs, PagesOfOtherFormsKeepThem) {
  add_page(open_tiff("in.tif", "w").get(), slope(3, 1), {});
  add_page(open_tiff("in.tif", "a").get(), slope(1, 2), {.channels = 1, .bits = 8});
  copy("in.tif out.tif");
  const Tiff out = open_tiff("out.tif");
  EXPECT_LT(rms_between(levels_of(out), slope(3, 1)), 1e-5);
  ASSERT_EQ(TIFFReadDirectory(out.get()), 1);
  EXPECT_LT(rms_between(levels_of(out), slope(1, 2)), 0.002);
}

TEST_F(Tiffs, EachOrientationIsKeptInATiffAndAppliedElsewhere) {
  int orientation = 0;
  for (const char* turn :
       {"null", "hflip", "hflip,vflip", "vflip", "transpose=0", "transpose=1", "transpose=3", "transpose=2"}) {
    SCOPED_TRACE(++orientation);
    make_tiff(slope(3, 1), {}, [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_ORIENTATION, orientation); });
    copy("in.tif out.tif");
    copy("in.tif out.png");
    EXPECT_EQ(field_of(open_tiff("out.tif"), TIFFTAG_ORIENTATION), orientation);
    EXPECT_LT(rms_between(levels_of(open_tiff("out.tif")), slope(3, 1)), 1e-5);
    encode("stored.png", slope(3, 1), "");
    EXPECT_LT(rms_between(decoded("out.png"), decoded("stored.png", 3, turn)), 1e-5);
  }
}

TEST_F(Tiffs, FieldsAreKeptAndPassThroughOtherFormats) {
  const std::string profile = rgb_profile();
  {
    const Tiff tiff = open_tiff("in.tif", "wb");
    std::uint64_t exif = 0;
    TIFFFreeDirectory(tiff.get());
    TIFFCreateEXIFDirectory(tiff.get());
    TIFFSetField(tiff.get(), EXIFTAG_EXPOSURETIME, 0.004);
    TIFFWriteCustomDirectory(tiff.get(), &exif);
    TIFFFreeDirectory(tiff.get());
    TIFFCreateDirectory(tiff.get());
    add_page(tiff.get(), slope(3, 1), {.bits = 8}, [&] {
      TIFFSetField(tiff.get(), TIFFTAG_EXIFIFD, exif);
      TIFFSetField(tiff.get(), TIFFTAG_ARTIST, "A. Adams");
      TIFFSetField(tiff.get(), TIFFTAG_ICCPROFILE, static_cast<int>(profile.size()), profile.data());
      for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION}) TIFFSetField(tiff.get(), tag, 4000.0);
    });
  }
  for (const std::string between : {"between.tif", "between.png", "between.jpg"}) {
    SCOPED_TRACE(between);
    clean("in.tif " + between);
    copy(between + " out.tif");
    const Tiff out = open_tiff("out.tif");
    EXPECT_TRUE(contains(read("out.tif"), profile));
    EXPECT_STREQ(field_of<const char*>(out, TIFFTAG_ARTIST), "A. Adams");
    const bool is_metric = field_of(out, TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER;
    EXPECT_NEAR(field_of<float>(out, TIFFTAG_XRESOLUTION) * (is_metric ? 2.54 : 1), 4000, 0.1);
    ASSERT_EQ(TIFFReadEXIFDirectory(out.get(), field_of<std::uint64_t>(out, TIFFTAG_EXIFIFD)), 1);
    EXPECT_FLOAT_EQ(field_of<float>(out, EXIFTAG_EXPOSURETIME), 0.004F);
  }
}

TEST_F(Tiffs, AssociatedAlphaStaysSoOrIsDividedOut) {
  std::vector<float> levels = slope(4, 0);
  for (std::size_t at = 0; at < levels.size(); ++at) levels[at] *= at % 4 < 3 ? levels[at | 3] : 1;
  make_tiff(levels, {.channels = 4}, [](TIFF* tiff) { name_extras(tiff, {EXTRASAMPLE_ASSOCALPHA}); });
  copy("in.tif out.tif");
  EXPECT_LT(rms_between(levels_of(open_tiff("out.tif")), levels), 1e-5);
  for (const std::string out : {"out.png", "out.dpx", "out.mkv --codec ffv1"}) {
    copy("out.tif " + out);
    EXPECT_LT(rms_between(decoded(out.substr(0, 7), 4), slope(4, 0)), 1e-4) << out;
  }
  expect_refusal("in.tif out.jpg --strength 0", 1, "transparency");
  EXPECT_FALSE(contains(shell("avdenoise in.tif out.jpg").err, " -> ")) << "the work has begun";
}

TEST_F(Tiffs, AFurtherChannelIsKeptAsItIsAndCroppedWithThePicture) {
  make_tiff(slope(4, 1), {.channels = 4}, [](TIFF* tiff) { name_extras(tiff, {EXTRASAMPLE_UNSPECIFIED}); });
  clean("in.tif out.tif --crop 40:20:0:4");
  const std::vector<float> before = slope(4, 1);
  const std::vector<float> after = levels_of(open_tiff("out.tif"));
  ASSERT_EQ(after.size(), 4 * 40 * 20);
  for (std::size_t at = 3; at < after.size(); at += 4) ASSERT_NEAR(after[at], before[at + 4 * 40 * 4], 1e-5);
  expect_refusal("in.tif small.tif --resize 20x12", 1, "--drop-unsupported");
  EXPECT_TRUE(contains(denoise("in.tif small.tif --resize 20x12 --drop-unsupported"), "channel 4"));
}

}  // namespace
}  // namespace avdenoise::media::test
