#pragma once

// TIFF, through libtiff.

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>

#include "src/media/image/header.hpp"
#include "src/media/image/write_options.hpp"

namespace avdenoise::media::image {

/// Thumbnails are not among the pages.
Contents describe_tiff(std::istream& file);
/// `offset` is the page's. Samples of other depths are scaled to 8 or 16 bits, and palettes and YCbCr become RGB.
Image read_tiff(std::istream& file, std::uint64_t offset);

class TiffFile;

/// Takes gray and RGB in 8 or 16 bits or floats. The file is whole after each page.
class TiffWriter {
 public:
  /// `file` must be empty, and outlive the writer. A file that may pass 4 GiB needs `is_big`.
  TiffWriter(std::iostream& file, bool is_big);
  ~TiffWriter();

  void add_page(const Image& image, const WriteOptions& options);

 private:
  std::unique_ptr<TiffFile> file_;
  std::optional<int> compression_;  ///< Readers expect every page to have the first one's.
};

/// Whether this many pages of the image's size may need a BigTIFF.
bool needs_big_tiff(const Image& image, std::int64_t pages);

}  // namespace avdenoise::media::image
