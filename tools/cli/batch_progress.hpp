#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "src/media/jobs/batch.hpp"
#include "terminal.hpp"

namespace avdenoise::cli {

/// Shows how far a whole batch has come, weighing each file by its size, and adds up the sizes before and after.
class BatchProgress {
 public:
  /// One file that is under way. If it ends unwritten, it no longer counts as work to be done.
  class File {
   public:
    File(BatchProgress& batch, const media::BatchFile& file);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    void reached(double share);
    void written(const std::string& output);

   private:
    BatchProgress& batch_;
    double bytes_;
    double share_ = 0;
  };

  BatchProgress(const std::vector<media::BatchFile>& files, bool quiet);

  /// Empty if no file with a size was written. Call it once no file is under way.
  [[nodiscard]] std::string describe_sizes() const;

 private:
  std::mutex mutex_;
  std::optional<ProgressLine> line_;
  std::size_t files_;
  std::size_t ended_files_ = 0;
  double total_bytes_ = 0;
  double done_bytes_ = 0;
  double bytes_before_ = 0;
  double bytes_after_ = 0;
  int grown_files_ = 0;
};

}  // namespace avdenoise::cli
