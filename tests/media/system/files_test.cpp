#include "src/media/system/files.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "src/media/system/file_lock.hpp"
#include "src/media/system/temporary_files.hpp"
#include "tests/support/folder.hpp"

namespace avdenoise::media {
namespace {

using namespace std::chrono_literals;

class SystemFiles : public ::testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return (folder_.path() / name).string(); }

  static std::string contents_of(const std::string& name) {
    const int file = open_file(name, Opening::to_read);
    std::array<char, 64> bytes{};
    const int count = read_some(file, bytes.data(), bytes.size(), 1s);
    close_file(file);
    return count < 0 ? "unreadable" : std::string(bytes.data(), count);
  }

  test::TemporaryFolder folder_;
};

TEST_F(SystemFiles, BytesPassUnchangedUnderAnyName) {
  const std::string name = path("\xe6\x98\xa0\xe7\x94\xbb \xf0\x9f\x8e\xac.bin");
  const std::string bytes("a\nb\r\n\x1a\0z", 8);
  const int file = open_file(name, Opening::to_create);
  EXPECT_EQ(write_all(file, bytes.data(), bytes.size()), 0);
  EXPECT_TRUE(sync_file(file));
  EXPECT_EQ(regular_file_size(file), 8);
  EXPECT_EQ(seek_file(file, std::int64_t{5} << 30, SEEK_SET), std::int64_t{5} << 30);
  close_file(file);
  EXPECT_EQ(contents_of(name), bytes);
  EXPECT_TRUE(std::filesystem::exists(name));
}

TEST_F(SystemFiles, AFailureHasItsErrno) {
  EXPECT_EQ(open_file(path("absent"), Opening::to_read), -1);
  EXPECT_EQ(errno, ENOENT);
  folder_.write("taken", "old");
  EXPECT_EQ(open_file(path("taken"), Opening::to_create), -1);
  EXPECT_EQ(errno, EEXIST);
  EXPECT_EQ(contents_of(path("taken")), "old");
}

TEST_F(SystemFiles, AnOpenFileReplacesAnother) {
  folder_.write("final", "old");
  const int file = create_temporary_file(path("part"));
  EXPECT_EQ(write_all(file, "new", 3), 0);
  EXPECT_TRUE(rename_file(path("part"), path("final")));
  close_file(file);
  remove_temporary_file(path("part"));
  EXPECT_EQ(contents_of(path("final")), "new");
}

TEST_F(SystemFiles, AReadOnlyFileIsReplaced) {
  folder_.write("final", "old");
  folder_.write("part", "new");
  std::filesystem::permissions(path("final"), std::filesystem::perms::owner_read);
  EXPECT_TRUE(rename_file(path("part"), path("final")));
  EXPECT_EQ(contents_of(path("final")), "new");
}

TEST_F(SystemFiles, ACopiedDateOutlastsTheClosing) {
  folder_.write("old", "");
  std::filesystem::last_write_time(path("old"), std::filesystem::last_write_time(path("old")) - 1000h);
  const int file = open_file(path("new"), Opening::to_create);
  EXPECT_EQ(write_all(file, "new", 3), 0);
  EXPECT_FALSE(copy_date(path("absent"), file));
  EXPECT_TRUE(copy_date(path("old"), file));
  EXPECT_TRUE(sync_file(file));
  close_file(file);
  EXPECT_TRUE(std::filesystem::last_write_time(path("new")) == std::filesystem::last_write_time(path("old")));
}

TEST_F(SystemFiles, ATemporaryFileIsRemoved) {
  close_file(create_temporary_file(path("part")));
  EXPECT_TRUE(status_of_file(path("part")));
  remove_temporary_file(path("part"));
  EXPECT_FALSE(status_of_file(path("part")));
}

TEST_F(SystemFiles, IdentityFollowsTheFileAndNotItsName) {
  folder_.write("a", "same");
  folder_.write("b", "same");
  std::filesystem::create_hard_link(path("a"), path("link"));
  const auto status = [&](const char* name) { return status_of_file(path(name)).value_or(FileStatus{}); };
  EXPECT_TRUE(status("a").identity == status("link").identity);
  EXPECT_TRUE(status("a").identity != status("b").identity);
  EXPECT_EQ(status("a").kind, FileStatus::Kind::regular);
  EXPECT_EQ(status(".").kind, FileStatus::Kind::folder);
}

TEST_F(SystemFiles, ALockHasOneHolderAtATime) {
  const FileLock second(path("lock"));
  {
    const FileLock first(path("lock"));
    EXPECT_TRUE(first.try_lock());
    EXPECT_FALSE(second.try_lock());
  }
  EXPECT_TRUE(second.try_lock());
}

}  // namespace
}  // namespace avdenoise::media
