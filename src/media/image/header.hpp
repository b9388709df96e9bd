#pragma once

// All that an image file holds besides its picture.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/media/image/fields.hpp"
#include "src/media/image/kind.hpp"
#include "src/media/image/raster.hpp"

namespace avdenoise::media::image {

/// Codes of ITU-T H.273, which FFmpeg and PNG use too. Those that are named here serve as a transfer, as primaries and
/// as a matrix, unless a comment says otherwise.
enum ColorCode {
  kBt709 = 1,
  kUnspecified = 2,
  kBt601Pal = 5,
  kBt601Ntsc = 6,
  kLinear = 8,  ///< A transfer.
  kSrgb = 13,   ///< A transfer.
};

/// The x and y of red, green, blue and white.
using Chromaticities = std::array<float, 8>;

/// Pixels in a unit of length. Without a unit, it gives only their shape.
struct Resolution {
  enum Unit { kNone = 1, kInch, kCentimeter };  // As TIFF numbers them.

  double across = 1;
  double down = 1;
  Unit unit = kNone;

  /// A pixel's width over its height.
  [[nodiscard]] double aspect() const { return down / across; }
};

/// Nothing unless both numbers are plausible.
std::optional<Resolution> checked(const Resolution& resolution);
/// The pixels' shape alone, in numbers that fit 16 bits.
Resolution in_whole_numbers(const Resolution& resolution);

/// A PNG's chunk, or a JPEG's segment, whose type is its marker's second byte.
struct Segment {
  std::string type;
  std::string data;
};

/// Samples beside the picture, such as a scanner's infrared.
struct Extra {
  std::vector<Plane> planes;
  std::string dpx_element;  ///< Its part of a DPX's header.
};

/// What only a file of the same kind can hold.
struct Native {
  std::vector<Extra> extras;
  std::vector<Segment> segments;
  std::string dpx_header;
  bool is_dpx_unpadded = false;      ///< Its rows do not start on new words.
  bool is_dpx_filled_up = false;     ///< Yet the file is as long as if they did.
  bool is_signed = false;            ///< The samples were moved up by half of their range.
  bool is_inverted = false;          ///< The samples were stored with white at 0.
  std::vector<unsigned> quantizers;  ///< A JPEG's, 64 for luma and any for chroma.
  /// An EXR may hold a hundred channels, so those that are not denoised are read again when they are written.
  std::string exr_path;
};

/// What a run has done, by which a writer knows what in `Native` no longer holds.
struct Changes {
  bool transfer = false;
  bool primaries = false;
  bool samples = false;     ///< The depth or the channels.
  bool places = false;      ///< The picture is cropped, scaled or moved.
  bool pages = false;       ///< Not all pages of the source reach this file.
  bool drops_rest = false;  ///< The channels that are not denoised are left out.

  [[nodiscard]] bool colors() const { return transfer || primaries; }
};

struct Header {
  std::optional<Kind> kind;  ///< Of the file that it came from. A video is of none.
  int orientation = 1;       ///< How the stored picture is turned to be shown, by Exif's numbers.
  std::optional<Resolution> resolution;
  int transfer = kUnspecified;
  int primaries = kUnspecified;
  int matrix = kUnspecified;
  std::optional<Chromaticities> chromaticities;
  std::string icc_profile;
  bool is_premultiplied = false;
  Plane empty_pixels;           ///< Of a premultiplied picture, as `find_empty_pixels` gives them.
  bool is_half = false;         ///< Floats are stored in 16 bits.
  bool is_gray_as_rgb = false;  ///< The picture was gray, and is RGB only because FFmpeg has no format for it.
  float white = 1;              ///< Floats have been divided by this.
  double frame_rate = 0;
  std::string timecode;  ///< HH:MM:SS:FF, with a semicolon before the frames if some are dropped.
  Fields fields;         ///< Without those that other members stand for, or that say how samples are stored.
  std::string xmp;
  Box window;                               ///< Where the picture lies among an EXR's pixels.
  std::vector<std::string> other_channels;  ///< The names of what is kept beside the picture, and is not denoised.
  bool is_damaged = false;                  ///< Only part of the picture could be read.
  Native native;
  Changes changes;
};

struct Image {
  Raster raster;
  Header header;
  std::string fault;  ///< Set if only part of the picture could be read.
};

/// What a file's header says of one of its pages.
struct Page {
  /// A picture that is denoised. Only an EXR has several, such as one for each eye.
  struct Layer {
    VideoFormat format;  ///< With the size in which it is shown.
    Box window;          ///< Where an EXR has samples.
  };

  Page(std::vector<Layer> its_layers, const Header& header, std::uint64_t its_offset = 0);

  std::vector<Layer> layers;
  int orientation;
  double pixel_aspect;
  double frame_rate;
  std::string timecode;
  std::uint64_t offset;  ///< Of a TIFF's directory.
};

/// What can be learnt of a file without decoding it.
struct Contents {
  std::vector<Page> pages;  ///< At least one.
  bool is_animated = false;
  bool is_cut_short = false;
};

/// Moves the fields of a TIFF or of an Exif block into `header`.
void adopt_fields(Header& header, Fields fields);
/// The Exif block that stands for the header's fields and orientation. It may be empty.
std::string exif_of(const Header& header);

/// Removes what its `changes` have made untrue, and what a file of this kind and picture cannot say.
void revise(Header& header, Kind kind, const VideoFormat& format);

/// A timecode in the packing of SMPTE 12M that DPX and EXR share. Empty unless the digits are those of a time.
std::string timecode_text(std::uint32_t packed);
std::optional<std::uint32_t> packed_timecode(const std::string& text);

}  // namespace avdenoise::media::image
