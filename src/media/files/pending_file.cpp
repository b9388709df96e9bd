#include "src/media/files/pending_file.hpp"

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "src/media/files/request.hpp"
#include "src/media/system/paths.hpp"
#include "src/media/system/temporary_files.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const char* failure) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), failure);
}

/// Windows does not replace a file that a player has open. The work is then kept beside it, as "out.new.mkv", or
/// "out.new2.mkv" if that is taken.
[[noreturn]] void fail_to_rename(const std::string& finished, const fs::path& wanted) {
  const int error = errno;
  std::string spare;
  for (int count = 1; count == 1 || status_of_file(spare); ++count) {
    const std::string mark = count == 1 ? ".new" : ".new" + std::to_string(count);
    spare = fs::path(wanted).replace_extension(mark + wanted.extension().string()).string();
  }
  const bool is_kept = status_of_file(wanted.string()) && rename_file(finished, spare);
  throw std::system_error(error, std::generic_category(),
                          is_kept ? "the result is in " + spare + ", since this file is in use or protected"
                                  : "cannot name the finished file");
}

}  // namespace

PendingFile::PendingFile(const std::string& path, bool overwrite, const std::string& scratch_folder)
    : final_path_(path), overwrite_(overwrite) {
  const std::optional<FileStatus> existing = status_of_file(path);
  if (path == kStandardStream || (existing && existing->kind != FileStatus::Kind::regular)) {
    descriptor_ = path == kStandardStream ? duplicate_descriptor(kStdout) : open_file(path, Opening::to_write);
    require(descriptor_ >= 0, "cannot write");
    return;
  }
  refuse_existing(final_path_, overwrite_);
  if (existing) final_path_ = resolved_path(path);  // Replace what a link points to, not the link.

  std::random_device entropy;
  const std::string name = ".avdenoise-" + std::to_string(entropy()) + std::to_string(entropy()) + ".part";
  const fs::path folder = scratch_folder.empty() ? fs::path(final_path_).parent_path() : fs::path(scratch_folder);
  temporary_path_ = (folder / name).string();
  descriptor_ = create_temporary_file(temporary_path_);
  if (descriptor_ < 0) throw_open_failure(path, "cannot create the file");
  if (!existing) return;
  std::error_code error;
  const fs::perms permissions = fs::status(path, error).permissions();
  if (error) return;
  permissions_ = permissions & fs::perms::all;
  // Until it is committed, the file may be opened again to be patched or read back.
  fs::permissions(temporary_path_, *permissions_ | fs::perms::owner_read | fs::perms::owner_write, error);
}

PendingFile::~PendingFile() {
  close_file(descriptor_);
  if (!temporary_path_.empty()) remove_temporary_file(temporary_path_);
}

void PendingFile::write(std::string_view bytes) const {
  errno = write_all(descriptor_, bytes.data(), bytes.size());
  require(errno == 0, "cannot write");
}

void PendingFile::sync() const {
  if (!temporary_path_.empty()) require(sync_file(descriptor_), "cannot write");
}

void PendingFile::commit() {
  if (temporary_path_.empty()) return;
  sync();
  refuse_existing(final_path_, overwrite_);  // It may have appeared during the run.
  if (!rename_file(temporary_path_, final_path_)) fail_to_rename(temporary_path_, final_path_);
  std::error_code ignored;
  if (permissions_) fs::permissions(final_path_, *permissions_, ignored);
}

void refuse_existing(const std::string& path, bool overwrite) {
  if (!overwrite && fs::is_regular_file(path)) throw std::runtime_error("the file exists; --overwrite replaces it");
}

bool is_pipe(const std::string& path) {
  if (path == kStandardStream) return true;
  const std::optional<FileStatus> status = status_of_file(path);
  return status && status->kind != FileStatus::Kind::regular && status->kind != FileStatus::Kind::folder;
}

bool is_same_file(const std::string& a, const std::string& b) {
  const std::optional<FileStatus> first = status_of_file(a);
  const std::optional<FileStatus> second = status_of_file(b);
  // std::filesystem::equivalent refuses to compare pipes. Any number of outputs can share a device such as /dev/null.
  if (first && second) return first->kind != FileStatus::Kind::character_device && first->identity == second->identity;
  return path_key(a) == path_key(b);
}

void throw_open_failure(const std::string& path, const char* failure) {
  const int error = errno;
  if (error == ENOENT && path.find("://") != std::string::npos) {
    throw std::runtime_error("only local files are read and written, not URLs");
  }
  throw std::system_error(error, std::generic_category(), failure);
}

}  // namespace avdenoise::media
