#pragma once

// Refusals that another container might not give. They come before any work, so a batch can try one.

#include <string>
#include <utility>

#include "src/media/ffmpeg/error.hpp"

namespace avdenoise::media {

struct Misfit {
  std::string obstacle;  ///< A clause such as "AVI cannot hold libx265".
};

/// The container cannot hold the codec that was named, whatever the input is.
class CodecMisfit : public UsageError, public Misfit {
 public:
  CodecMisfit(std::string clause, const std::string& way_out)
      : UsageError(clause + "; " + way_out), Misfit{std::move(clause)} {}
};

/// The container of the file `name` cannot hold one of the input's streams.
class StreamMisfit : public FileError, public Misfit {
 public:
  StreamMisfit(const std::string& name, std::string clause, const std::string& way_out)
      : FileError(name, clause + "; " + way_out), Misfit{std::move(clause)} {}
};

}  // namespace avdenoise::media
