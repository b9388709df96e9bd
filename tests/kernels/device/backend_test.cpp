#include <algorithm>
#include <span>

#include "tests/support/devices.hpp"

namespace avdenoise::test {
namespace {

class Clearing : public StageTest {};

TEST_P(Clearing, ZeroesItsWordsAndNoOthers) {
  const std::unique_ptr<Backend> backend = make_backend(device(), 1);
  const Queue queue = backend->make_queue(false);
  for (const std::size_t count : {0, 1, 257, 4096, 4097, 100001}) {
    const std::span<std::uint32_t> words(buffer<std::uint32_t>(count + 2), count + 2);
    std::ranges::fill(words, ~0U);
    backend->clear(queue, &words[1], count * sizeof(std::uint32_t));
    backend->drain();
    EXPECT_EQ(static_cast<std::size_t>(std::ranges::count(words, 0U)), count);
    EXPECT_TRUE(words.front() == ~0U && words.back() == ~0U) << count;
  }
}

AVD_ON_EACH_DEVICE(Clearing);

}  // namespace
}  // namespace avdenoise::test
