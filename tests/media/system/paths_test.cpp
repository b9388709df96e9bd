#include "src/media/system/paths.hpp"

#include <gtest/gtest.h>

#include "src/media/system/files.hpp"
#include "tests/support/folder.hpp"

namespace avdenoise::media {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

TEST(SystemPaths, AFolderWithALongPathIsListedAndRemoved) {
  allow_long_paths();
  const test::TemporaryFolder folder;
  fs::path deep = folder.path() / "top";
  for (int level = 0; level < 5; ++level) deep /= std::string(80, 'a');
  fs::create_directories(deep / "b");
  close_file(open_file((deep / "\xc3\xa9.png").string(), Opening::to_create));

  std::error_code error;
  EXPECT_EQ(names_in_folder(deep, error), (Names{"b", "\xc3\xa9.png"}));
  EXPECT_FALSE(error);
  remove_tree(folder.path() / "top");
  remove_tree(folder.path() / "absent");
  EXPECT_EQ(names_in_folder(folder.path(), error), Names{});
  EXPECT_FALSE(error);
  names_in_folder(deep, error);
  EXPECT_EQ(error, std::errc::no_such_file_or_directory);
}

TEST(SystemPaths, OnePlaceHasOneKeyBeforeAFileIsThere) {
  const test::TemporaryFolder folder;
  folder.write("a/old", "");
  EXPECT_EQ(path_key(folder.path() / "a/../a/new/out.mkv"), path_key(folder.path() / "a" / "new" / "out.mkv"));
  EXPECT_NE(path_key(folder.path() / "a/out.mkv"), path_key(folder.path() / "out.mkv"));
  EXPECT_EQ(path_key("out.mkv"), path_key(fs::current_path() / "out.mkv"));
  EXPECT_TRUE(fs::equivalent(resolved_path(folder.path() / "a/./old"), folder.path() / "a/old"));
  EXPECT_FALSE(is_link(folder.path() / "a"));
}

#ifdef _WIN32
TEST(SystemPaths, CaseDoesNotTellNamesApart) {
  EXPECT_EQ(path_key("\xc3\xa9t\xc3\xa9.mkv"), path_key("\xc3\x89T\xc3\x89.MKV"));
}

TEST(SystemPaths, ADeviceStaysADevice) { EXPECT_EQ(resolved_path(R"(\\.\pipe\frames)"), R"(\\.\pipe\frames)"); }
#else
TEST(SystemPaths, ALinkIsResolvedButNotFollowedToRemove) {
  const test::TemporaryFolder folder;
  folder.write("real/file", "");
  fs::create_directory(folder.path() / "tree");
  const fs::path link = folder.path() / "tree/link";
  fs::create_directory_symlink("../real", link);
  EXPECT_TRUE(is_link(link));
  EXPECT_EQ(path_key(link / "new"), path_key(folder.path() / "real/new"));
  remove_tree(folder.path() / "tree");
  EXPECT_TRUE(fs::exists(folder.path() / "real/file"));
}
#endif

}  // namespace
}  // namespace avdenoise::media
