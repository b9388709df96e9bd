#pragma once

// What --keep-dates and --keep-smaller ask of a finished file.

#include <cstdint>
#include <optional>
#include <string>

#include "src/media/files/image_pattern.hpp"
#include "src/media/files/pending_file.hpp"
#include "src/media/files/request.hpp"

namespace avdenoise::media {

/// The result has reached `Request::size_limit`.
class NotSmaller : public FileError {
 public:
  explicit NotSmaller(const std::string& output) : FileError(output, "it would be no smaller than its input") {}
};

/// Throws `NotSmaller` unless an output of this size is within the request's limit.
void require_smaller(const Request& request, std::uintmax_t bytes);

/// Gives outputs the input's modification time, if the request asks for that. A sequence's is its newest image's.
class DateKeeper {
 public:
  explicit DateKeeper(const Request& request);

  /// Call this once the file is written. An image gets the date of the input's image of that `number`, if there is one.
  /// A pipe is passed over.
  void date(const PendingFile& file, std::optional<std::int64_t> number = std::nullopt) const;

 private:
  std::optional<ImagePattern> images_;
  std::string newest_;  ///< The path of the input, or of its newest image. It is empty if dates are not kept.
};

/// Copies the request's input to its output, which appears only when it is whole. Throws `FileError`.
void copy_input(const Request& request);

}  // namespace avdenoise::media
