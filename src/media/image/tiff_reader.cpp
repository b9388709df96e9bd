#include <fmt/core.h>
#include <half.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "src/media/image/conversion.hpp"
#include "src/media/image/tiff.hpp"
#include "src/media/image/tiff_file.hpp"

namespace avdenoise::media::image {
namespace {

/// How the current page is stored.
struct Storage {
  VideoFormat format;  ///< Of the picture that is made of it.
  int photometric = 0;
  int bits = 0;
  int channels = 0;
  int colors = 0;  ///< The channels that are not extra ones.
  bool is_signed = false;
  int alpha_channel = -1;
  bool is_premultiplied = false;
};

Fields fields_of(const TiffFile& file) {
  return read_fields([&](std::uint64_t at, std::uint64_t size) { return file.read_at(at, size); }, file.size(),
                     TIFFCurrentDirOffset(file.get()));
}

void require_known_colors(const TiffFile& file, int photometric) {
  const std::uint8_t* dng_version = nullptr;
  if (photometric == PHOTOMETRIC_CFA || TIFFGetField(file.get(), TIFFTAG_DNGVERSION, &dng_version) != 0) {
    throw Unsupported("it is camera raw, which must be developed first");
  }
  if (photometric == PHOTOMETRIC_SEPARATED) throw Unsupported("a CMYK TIFF cannot be denoised; convert it to RGB");
  if (photometric > PHOTOMETRIC_YCBCR) {
    throw Unsupported("a TIFF in CIE Lab or another such colour space cannot be denoised; convert it to RGB");
  }
}

void find_alpha(const TiffFile& file, Storage& storage) {
  std::uint16_t count = 0;
  const std::uint16_t* sorts = nullptr;
  TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &count, &sorts);
  for (int extra = std::min<int>(count, storage.channels - storage.colors) - 1; extra >= 0; --extra) {
    if (sorts[extra] == EXTRASAMPLE_UNSPECIFIED) continue;
    storage.alpha_channel = storage.colors + extra;
    storage.is_premultiplied = sorts[extra] == EXTRASAMPLE_ASSOCALPHA;
  }
  // FFmpeg and older programs write alpha without the field that would say so.
  if (storage.channels == storage.colors + 1 && storage.alpha_channel < 0 &&
      !fields_of(file).main.contains(TIFFTAG_EXTRASAMPLES)) {
    storage.alpha_channel = storage.colors;
  }
}

Storage storage_of(const TiffFile& file) {
  const auto field = [&](std::uint32_t tag) { return file.field<std::uint16_t>(tag); };
  Storage storage{.bits = field(TIFFTAG_BITSPERSAMPLE), .channels = field(TIFFTAG_SAMPLESPERPIXEL)};
  std::uint16_t photometric = storage.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
  TIFFGetField(file.get(), TIFFTAG_PHOTOMETRIC, &photometric);
  storage.photometric = photometric;
  require_known_colors(file, photometric);
  if (const int compression = field(TIFFTAG_COMPRESSION); TIFFIsCODECConfigured(compression) == 0) {
    throw Unsupported(fmt::format("this libtiff cannot decode its compression, number {}", compression));
  }
  const int type = field(TIFFTAG_SAMPLEFORMAT);
  const bool is_float = type == SAMPLEFORMAT_IEEEFP;
  const bool is_plain = photometric != PHOTOMETRIC_PALETTE && photometric != PHOTOMETRIC_YCBCR;
  storage.is_signed = type == SAMPLEFORMAT_INT;
  if (type > SAMPLEFORMAT_VOID ||
      (is_float ? !is_plain || (storage.bits != 16 && storage.bits != 32 && storage.bits != 64) : storage.bits > 16) ||
      (photometric == PHOTOMETRIC_YCBCR && storage.bits != 8)) {
    const char* name = is_float                   ? "floating-point"
                       : storage.is_signed        ? "signed"
                       : type > SAMPLEFORMAT_VOID ? "complex"
                                                  : "unsigned integer";
    throw Unsupported(fmt::format("its sample format, {}-bit {}, cannot be denoised", storage.bits, name));
  }
  storage.colors = photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
  constexpr int kMostChannels = 64;
  if (storage.channels > kMostChannels) throw Unsupported(fmt::format("it has over {} channels", kMostChannels));
  if (storage.bits == 0 || storage.channels < storage.colors) throw std::runtime_error("it lacks samples");
  if (photometric != PHOTOMETRIC_YCBCR) find_alpha(file, storage);
  storage.format =
      plain_format(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                   storage.colors == 3 || !is_plain ? ColorModel::rgb : ColorModel::gray,
                   is_float           ? kFloatDepth
                   : storage.bits > 8 ? 16
                                      : 8,
                   storage.alpha_channel >= 0);
  return storage;
}

/// Gives each of `count` samples of `row` a `Sample` of its own, and scales it to that type's range if `scales`.
template <class Sample>
void widen(const std::uint8_t* row, std::size_t count, const Storage& storage, bool scales, Sample* samples) {
  const int bits = storage.bits;
  if (bits == 8 * sizeof(Sample)) {
    std::memcpy(samples, row, count * sizeof(Sample));
  } else if constexpr (sizeof(Sample) == sizeof(float)) {
    for (std::size_t at = 0; at < count; ++at) {
      const float number = bits == 16 ? imath_half_to_float(reinterpret_cast<const std::uint16_t*>(row)[at])
                                      : static_cast<float>(reinterpret_cast<const double*>(row)[at]);
      std::memcpy(samples + at, &number, sizeof number);
    }
  } else {
    const std::uint32_t top = (1U << bits) - 1;
    std::uint32_t window = 0;
    int held = 0;
    for (std::size_t at = 0; at < count; ++at) {
      for (; held < bits; held += 8) window = window << 8 | *row++;
      held -= bits;
      const std::uint32_t sample = window >> held & top;
      samples[at] = static_cast<Sample>(scales ? (sample * static_cast<Sample>(-1) + top / 2) / top : sample);
    }
  }
}

/// A plane for each channel. Strips are taken as tiles of the whole width.
std::vector<Plane> read_channels(const TiffFile& file, const Storage& storage) {
  TIFF* tiff = file.get();
  const int width = storage.format.width;
  const int height = storage.format.height;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const std::int64_t across = is_tiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const std::int64_t down = is_tiled ? file.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                     : std::min<std::int64_t>(file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
  check_size(across, down);
  constexpr int kLargestUsualTile = 2048;
  if (across > std::max(2 * width, kLargestUsualTile) || down > std::max(2 * height, kLargestUsualTile)) {
    throw std::runtime_error("its tiles are far larger than its picture");
  }
  const int together = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : storage.channels;
  const std::int64_t row_bytes = (across * together * storage.bits + 7) / 8;
  std::vector<std::uint8_t> block(row_bytes * down);
  std::vector<Plane> planes;
  while (std::ssize(planes) < storage.channels) planes.emplace_back(width, height, storage.format.bit_depth);

  const auto read_block = [&]<class Sample>(Sample, int channel, int x, int y) {
    const auto plane = static_cast<std::uint16_t>(channel);
    const auto size = static_cast<tmsize_t>(block.size());
    file.require((is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), block.data(), size)
                           : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block.data(), size)) >= 0);
    const auto columns = static_cast<int>(std::min<std::int64_t>(across, width - x));
    std::vector<Sample> samples(static_cast<std::size_t>(columns) * together);
    for (int row = 0; row < down && y + row < height; ++row) {
      widen(block.data() + row * row_bytes, samples.size(), storage, storage.photometric != PHOTOMETRIC_PALETTE,
            samples.data());
      for (int each = 0; each < together; ++each) {
        planes[channel + each].take_row(x, y + row, columns, samples.data(), each, together);
      }
    }
  };
  for (int channel = 0; channel < storage.channels; channel += together) {
    for (int y = 0; y < height; y += static_cast<int>(down)) {
      for (int x = 0; x < width; x += static_cast<int>(across)) {
        with_sample_type(planes[0], [&](auto sample) { read_block(sample, channel, x, y); });
      }
    }
  }
  return planes;
}

std::vector<Plane> look_up_palette(const TiffFile& file, const Plane& indices) {
  std::array<const std::uint16_t*, 3> palette{};
  file.require(TIFFGetField(file.get(), TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]) != 0);
  std::vector<Plane> planes(palette.size(), indices);
  for (std::size_t color = 0; color < palette.size(); ++color) {
    with_sample_type(indices, [&]<class Sample>(Sample) {
      Sample* first = planes[color].row<Sample>(0);
      std::transform(first, planes[color].row<Sample>(indices.height()), first, [&](Sample index) {
        return static_cast<Sample>(palette[color][index] >> (16 - indices.bit_depth()));
      });
    });
  }
  return planes;
}

/// libtiff knows the subsampling, the matrix and both forms of JPEG.
Raster read_ycbcr(const TiffFile& file, const VideoFormat& format) {
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(format.width) * format.height);
  file.require(TIFFReadRGBAImageOriented(file.get(), format.width, format.height, pixels.data(),
                                         file.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
  Raster raster(format);
  for (int color = 0; color < 3; ++color) {
    std::ranges::transform(pixels, raster.planes[color].row(0),
                           [&](std::uint32_t pixel) { return static_cast<std::uint8_t>(pixel >> (8 * color)); });
  }
  return raster;
}

bool is_thumbnail(const TiffFile& file) {
  return (file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

bool has_all_samples(const TiffFile& file) {
  const std::uint32_t last =
      (TIFFIsTiled(file.get()) != 0 ? TIFFNumberOfTiles(file.get()) : TIFFNumberOfStrips(file.get())) - 1;
  return TIFFGetStrileOffset(file.get(), last) + TIFFGetStrileByteCount(file.get(), last) <= file.size();
}

/// Over 4 GiB, ImageJ describes only a stack's first page, and says in its own words how many follow.
void refuse_undescribed_pages(const TiffFile& file) {
  const char* description = "";
  TIFFGetField(file.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
  const std::string_view text = description;
  if (text.starts_with("{\"shape\"") && text.find("\"truncated\": true") != std::string_view::npos) {
    throw Unsupported("it is a stack that tifffile has truncated to one described page; save it with all of them");
  }
  constexpr std::string_view kKey = "\nimages=";
  if (!text.starts_with("ImageJ=") || text.find(kKey) == std::string_view::npos) return;
  std::uint64_t pages = 0;
  std::from_chars(text.data() + text.find(kKey) + kKey.size(), text.data() + text.size(), pages);
  const std::uint64_t page_bytes = TIFFVStripSize64(file.get(), file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  if (pages > 1 && page_bytes <= file.size() / pages) {
    throw Unsupported("it is a stack in ImageJ's own layout, with one page described; save it as BigTIFF or OME-TIFF");
  }
}

}  // namespace

Contents describe_tiff(std::istream& stream) {
  const TiffFile file(stream, nullptr, "r");
  TIFF* tiff = file.get();
  Contents contents;
  std::vector<std::uint64_t> others;  // The subdirectories of thumbnails, and the first page.
  const auto add_page = [&] {
    Header header;
    adopt_fields(header, fields_of(file));
    contents.pages.push_back(Page({{storage_of(file).format}}, header, TIFFCurrentDirOffset(tiff)));
    contents.is_cut_short = contents.is_cut_short || !has_all_samples(file);
  };
  const std::uint64_t first = TIFFCurrentDirOffset(tiff);
  if (TIFFLastDirectory(tiff) != 0) refuse_undescribed_pages(file);
  for (bool goes_on = true; goes_on;) {
    std::uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    if (!is_thumbnail(file)) {
      add_page();
    } else if (TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets) != 0) {
      others.insert(others.end(), offsets, offsets + count);
    }
    goes_on = TIFFLastDirectory(tiff) == 0;
    if (goes_on && TIFFReadDirectory(tiff) == 0) {
      contents.is_cut_short = true;
      goes_on = false;
    }
  }
  others.push_back(first);
  for (auto offset = others.begin(); contents.pages.empty(); ++offset) {
    file.require(TIFFSetSubDirectory(tiff, *offset) != 0);
    if (!is_thumbnail(file) || *offset == first) add_page();
  }
  return contents;
}

Image read_tiff(std::istream& stream, std::uint64_t offset) {
  const TiffFile file(stream, nullptr, "r");
  if (offset != TIFFCurrentDirOffset(file.get())) file.require(TIFFSetSubDirectory(file.get(), offset) != 0);
  const Storage storage = storage_of(file);
  Image image{.header = {.kind = Kind::tiff, .is_premultiplied = storage.is_premultiplied}};
  Header& header = image.header;
  adopt_fields(header, fields_of(file));
  if (storage.photometric == PHOTOMETRIC_YCBCR) {
    image.raster = read_ycbcr(file, storage.format);
    return image;
  }
  const bool is_float = storage.format.bit_depth == kFloatDepth;
  header.is_half = is_float && storage.bits == 16;
  header.native.is_signed = storage.is_signed && storage.photometric != PHOTOMETRIC_PALETTE;
  header.native.is_inverted = storage.photometric == PHOTOMETRIC_MINISWHITE && !is_float;

  std::vector<Plane> channels = read_channels(file, storage);
  std::vector<Plane>& planes = image.raster.planes;
  image.raster.format = storage.format;
  for (int channel = 0; channel < storage.channels; ++channel) {
    Plane& plane = channels[channel];
    flip_bits(plane, header.native.is_signed, header.native.is_inverted && channel == 0);
    if (channel == 0 && storage.photometric == PHOTOMETRIC_PALETTE) {
      planes = look_up_palette(file, plane);
    } else if (channel < storage.colors || channel == storage.alpha_channel) {
      planes.push_back(std::move(plane));
    } else {
      header.native.extras.emplace_back().planes.push_back(std::move(plane));
      header.other_channels.push_back(fmt::format("channel {}", channel + 1));
    }
  }
  return image;
}

}  // namespace avdenoise::media::image
