#include "src/library/stages/nl4d/group_ring.hpp"

#include <gtest/gtest.h>

#include <random>

namespace avdenoise::test {
namespace {

constexpr int kReferences = 4;
constexpr int kUsualSize = 10;
constexpr int kLargestSize = 38;

class GroupRingTest : public ::testing::Test {
 protected:
  void SetUp() override {
    Arena arena(reinterpret_cast<std::byte*>(groups_.data()));
    ring_.lay_out(arena, kReferences, kUsualSize, kLargestSize);
  }

  std::vector<Group> groups_ = std::vector<Group>(std::size_t{kReferences} * kUsualSize);
  GroupRing ring_;
};

TEST_F(GroupRingTest, UsualReferencesWaitOnlyForTheOneThatTheyReplace) {
  for (int number = 0; number < 20; ++number) {
    EXPECT_EQ(ring_.take(number, kUsualSize).awaited_count, std::max(number + 1 - kReferences, 0));
  }
}

TEST_F(GroupRingTest, NoReferenceOverwritesOneThatItDoesNotWaitFor) {
  std::mt19937 generator(1);
  std::vector<int> owners(groups_.size(), -1);
  for (int number = 0; number < 1000; ++number) {
    const int size = std::array{kUsualSize, kUsualSize, 17, kLargestSize}[generator() % 4];
    const auto [groups, awaited_count] = ring_.take(number, size);
    ASSERT_LE(awaited_count, number);
    for (int i = 0; i < size; ++i)
      ASSERT_LT(std::exchange(owners.at(groups - groups_.data() + i), number), awaited_count);
  }
}

}  // namespace
}  // namespace avdenoise::test
