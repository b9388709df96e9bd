#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "src/media/ffmpeg/ffmpeg_versions.hpp"

namespace avdenoise::media {

struct FreeIoContext {
  void operator()(AVIOContext* context) const;
};
using IoContextPtr = std::unique_ptr<AVIOContext, FreeIoContext>;

/// Feeds a demuxer from a local file or stdin. FFmpeg never sees the name as a URL, and a wait can be cancelled.
class InputIo {
 public:
  /// A wait for more input ends soon after `cancelled`, which may be null, is set.
  InputIo(const std::string& path, const std::atomic<bool>* cancelled);
  ~InputIo();
  InputIo(const InputIo&) = delete;
  InputIo& operator=(const InputIo&) = delete;

  [[nodiscard]] AVIOContext* context() const { return context_.get(); }
  [[nodiscard]] bool seekable() const { return context_->seekable != 0; }
  /// Throws if the system failed a read. Demuxers take that for the end of the file, or for damage.
  void check_reads() const;

 private:
  static int read(void* opaque, std::uint8_t* bytes, int size);

  const std::atomic<bool>* cancelled_;
  int descriptor_ = -1;
  int read_error_ = 0;
  IoContextPtr context_;
};

/// Lets a muxer write to `descriptor`, which must outlive the result.
IoContextPtr make_output_io(const int& descriptor);
/// Takes any bytes and keeps none.
IoContextPtr make_null_io();

}  // namespace avdenoise::media
