#pragma once

#include <tiffio.h>

#include <iosfwd>
#include <memory>
#include <string>

namespace avdenoise::media::image {

/// libtiff's handle on a stream. Its errors are kept for `require`, and nothing is printed.
class TiffFile {
 public:
  /// `sink` is null for reading, and otherwise the stream that `source` reads back. `mode` is `TIFFOpen`'s.
  TiffFile(std::istream& source, std::ostream* sink, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  [[nodiscard]] TIFF* get() const { return handle_.get(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::uint64_t size) const;
  /// Throws the latest error unless a call has `succeeded`.
  void require(bool succeeded) const;

  /// A field of one number, or its default, or else 0.
  template <class Number>
  [[nodiscard]] Number field(std::uint32_t tag) const {
    Number number = 0;
    TIFFGetFieldDefaulted(get(), tag, &number);
    return number;
  }

 private:
  static tmsize_t read(thandle_t file, void* bytes, tmsize_t size);
  static tmsize_t write(thandle_t file, void* bytes, tmsize_t size);
  static toff_t seek(thandle_t file, toff_t offset, int whence);

  std::istream& source_;
  std::ostream* sink_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::string error_ = "its TIFF structure is broken";
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr,
                                                 TIFFClose};  ///< It comes last, since closing uses the others.
};

}  // namespace avdenoise::media::image
