#pragma once

#include <new>
#include <stdexcept>
#include <string>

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

/// Runs `action`, and turns a failure that names no file yet into a `FileError` about `name`.
template <class Action>
decltype(auto) blaming(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const UsageError&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw FileError(name, "out of memory");
  } catch (const std::exception& error) {
    throw FileError(name, error.what());
  }
}

}  // namespace avdenoise::media
