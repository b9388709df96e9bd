#include "src/media/image/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <istream>
#include <ostream>
#include <stdexcept>
#include <system_error>

namespace avdenoise::media::image {
namespace {

int keep_error(TIFF*, void* error, const char*, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  *static_cast<std::string*>(error) = text.data();
  return 1;  // It is not passed on to the handler that prints.
}

}  // namespace

TiffFile::TiffFile(std::istream& source, std::ostream* sink, const char* mode) : source_(source), sink_(sink) {
  if (sink == nullptr) size_ = source.seekg(0, std::ios::end).tellg();
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  handle_.reset(TIFFClientOpenExt(
      "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; },
      [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->size_; }, nullptr, nullptr, options.get()));
  require(handle_ != nullptr);
}

std::string TiffFile::read_at(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes(size, '\0');
  source_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void TiffFile::require(bool succeeded) const {
  if (sink_ != nullptr && !sink_->flush()) throw std::system_error(errno, std::generic_category(), "cannot write");
  if (!succeeded) throw std::runtime_error(error_);
}

tmsize_t TiffFile::read(thandle_t file, void* bytes, tmsize_t size) {
  TiffFile& self = *static_cast<TiffFile*>(file);
  if (self.position_ >= self.size_) return 0;
  self.source_.seekg(static_cast<std::streamoff>(self.position_));
  self.source_.read(static_cast<char*>(bytes),
                    static_cast<tmsize_t>(std::min<toff_t>(size, self.size_ - self.position_)));
  self.position_ += self.source_.gcount();
  return self.source_.gcount();
}

tmsize_t TiffFile::write(thandle_t file, void* bytes, tmsize_t size) {
  TiffFile& self = *static_cast<TiffFile*>(file);
  // libtiff skips past the end to leave room, which a stream in memory does not allow.
  const std::string gap(self.position_ - std::min(self.position_, self.size_), '\0');
  self.sink_->seekp(static_cast<std::streamoff>(self.position_ - gap.size()));
  self.sink_->write(gap.data(), std::ssize(gap)).write(static_cast<const char*>(bytes), size);
  self.position_ += size;
  self.size_ = std::max(self.size_, self.position_);
  return self.sink_->good() ? size : -1;
}

toff_t TiffFile::seek(thandle_t file, toff_t offset, int whence) {
  TiffFile& self = *static_cast<TiffFile*>(file);
  return self.position_ = offset + (whence == SEEK_CUR ? self.position_ : whence == SEEK_END ? self.size_ : 0);
}

}  // namespace avdenoise::media::image
