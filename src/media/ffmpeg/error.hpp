#pragma once

#include <stdexcept>
#include <string>

#include "avdenoise/error.hpp"

namespace avdenoise::media {

/// The request is wrong whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A failure whose message starts with the name of the file that it is about.
class FileError : public std::runtime_error {
 public:
  FileError(const std::string& name, const std::string& cause) : std::runtime_error(name + ": " + cause) {}
};

/// Whether the device is at fault, so that no other file would fare better.
inline bool is_device_fault(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr &&
         (error->code() == ErrorCode::device_failure || error->code() == ErrorCode::device_unavailable);
}

/// The failure's message. Where memory ran out, it goes on to name the options that lower the need.
std::string cause_of(const std::exception& failure);

/// Runs `action`, and turns a failure that names no file yet into a `FileError` about `name`. A device's fault is no
/// file's, and passes unchanged.
template <class Action>
decltype(auto) blaming(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const UsageError&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const std::exception& failure) {
    if (is_device_fault(failure)) throw;
    throw FileError(name, cause_of(failure));
  }
}

}  // namespace avdenoise::media
