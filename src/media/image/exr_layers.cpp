#include "src/media/image/exr_layers.hpp"

#include <IexBaseExc.h>
#include <ImfInputPart.h>
#include <ImfPartType.h>
#include <ImfStandardAttributes.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <regex>
#include <set>

namespace avdenoise::media::image {
namespace {

/// How sure it is that a layer is the finished picture. Only the surest of a file are denoised.
enum class Rank { data, pass, finished, unnamed };

std::optional<ExrLayer> layer_at(const Imf::ChannelList& channels, int part, const std::string& prefix) {
  const auto is_light = [&](const char* name) {
    const Imf::Channel* channel = channels.findChannel(prefix + name);
    return channel != nullptr && channel->type != Imf::UINT && channel->xSampling == 1 && channel->ySampling == 1;
  };
  const auto has = [&](const char* name) { return channels.findChannel(prefix + name) != nullptr; };
  const auto layer_of = [&](std::initializer_list<const char*> colors, const char* alpha) {
    ExrLayer layer{part, prefix};
    for (const char* name : colors) layer.channels.push_back(prefix + name);
    if (is_light(alpha)) layer.channels.push_back(prefix + alpha);
    return layer;
  };
  using Names = std::array<const char*, 4>;
  for (const auto& [r, g, b, a] :
       {Names{"R", "G", "B", "A"}, Names{"r", "g", "b", "a"}, Names{"red", "green", "blue", "alpha"}}) {
    if (is_light(r) && is_light(g) && is_light(b)) return layer_of({r, g, b}, a);
  }
  if (!is_light("Y") || has("X")) return std::nullopt;
  if (!has("RY") || !has("BY")) return layer_of({"Y"}, "A");
  if (part > 0) throw Unsupported("luminance and subsampled chroma can be read in an EXR's first part only");
  ExrLayer layer = layer_of({"Y", "RY", "BY"}, "A");
  layer.has_chroma = true;
  return layer;
}

/// The dotted words of a layer's name that do not name a view, in lower case.
std::vector<std::string> words_of(std::string name, const Imf::Header& header) {
  std::vector<std::string> views{"left", "right", header.hasView() ? header.view() : ""};
  if (Imf::hasMultiView(header)) views = Imf::multiView(header);
  std::vector<std::string> words;
  for (std::size_t dot = 0; (dot = name.find('.')) != std::string::npos; name.erase(0, dot + 1)) {
    std::string word = name.substr(0, dot);
    if (word.empty() || std::ranges::count(views, word) > 0) continue;
    for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    words.push_back(std::move(word));
  }
  return words;
}

/// Goes by the names that renderers and compositors use.
Rank rank_of(const ExrLayer& layer, const Imf::Header& header) {
  static const std::regex kFinished("combined|composite|beauty|final|finalimage|rgba?|colou?r|ci?|image|main");
  static const std::regex kData(
      "(.*[^a-z])?([npz]|[np]ref|[np]world|id|uv|st|mv)([^a-z].*)?|"
      ".*(normal|position|depth|vector|velocity|motion|crypto|matte|mask|index|disparity|variance|albedo).*");
  const std::vector<std::string> words = words_of(layer.prefix, header);
  if (!words.empty()) {
    if (std::regex_match(words.back(), kFinished)) return Rank::finished;
    return std::regex_match(words.back(), kData) ? Rank::data : Rank::pass;
  }
  // Some renderers give each pass a part, and name only that.
  const std::vector<std::string> part_words = words_of(header.hasName() ? header.name() + "." : "", header);
  constexpr std::size_t kLongestName = 255;
  const bool is_data = !part_words.empty() && std::regex_match(part_words.back().substr(0, kLongestName), kData);
  return is_data ? Rank::data : Rank::unnamed;
}

std::vector<ExrLayer> all_layers(const Imf::MultiPartInputFile& file) {
  std::vector<ExrLayer> layers;
  for (int part = 0; part < file.parts(); ++part) {
    const Imf::Header& header = file.header(part);
    if (header.hasType() && Imf::isDeepData(header.type()))
      throw Unsupported("an EXR with deep samples cannot be denoised");
    std::set<std::string> names;
    header.channels().layers(names);
    names.insert("");
    for (const std::string& name : names) {
      if (auto layer = layer_at(header.channels(), part, name.empty() ? "" : name + ".")) layers.push_back(*layer);
    }
  }
  return layers;
}

/// A file of one channel is a gray picture, whatever that is called.
ExrLayer lone_channel(const Imf::MultiPartInputFile& file) {
  const Imf::ChannelList& channels = file.header(0).channels();
  auto second = channels.begin();
  if (second != channels.end() && ++second == channels.end() && channels.begin().channel().type != Imf::UINT) {
    return {.channels = {channels.begin().name()}};
  }
  throw Unsupported("it has no RGB or luminance in floating point; integers and other channels cannot be denoised");
}

}  // namespace

std::vector<ExrLayer> find_layers(const Imf::MultiPartInputFile& file) {
  std::vector<ExrLayer> layers = all_layers(file);
  if (layers.empty()) return {lone_channel(file)};
  const auto rank = [&](const ExrLayer& layer) { return rank_of(layer, file.header(layer.part)); };
  const auto words = [&](const ExrLayer& layer) { return words_of(layer.prefix, file.header(layer.part)); };
  const ExrLayer main = *std::ranges::max_element(layers, {}, rank);
  std::erase_if(layers, [&](const ExrLayer& layer) {
    if (rank(main) >= Rank::finished) return rank(layer) < Rank::finished;
    return rank(layer) != rank(main) || words(layer) != words(main);  // Of passes, the first is taken, in each view.
  });
  std::ranges::stable_sort(layers, std::greater(), rank);
  return layers;
}

std::vector<std::string> other_channels_of(const Imf::MultiPartInputFile& file, int part,
                                           const std::vector<ExrLayer>& layers) {
  std::vector<std::string> names;
  const Imf::ChannelList& channels = file.header(part).channels();
  for (auto channel = channels.begin(); channel != channels.end(); ++channel) names.emplace_back(channel.name());
  for (const ExrLayer& layer : layers) {
    std::erase_if(names, [&](const std::string& name) {
      return layer.part == part && std::ranges::count(layer.channels, name) > 0;
    });
  }
  return names;
}

Box box_of(const Imath::Box2i& window) {
  check_size(std::int64_t{window.max.x} - window.min.x + 1, std::int64_t{window.max.y} - window.min.y + 1);
  return {window.min.x, window.min.y, window.max.x - window.min.x + 1, window.max.y - window.min.y + 1};
}

Imath::Box2i window_of(const Box& box) { return {{box.x, box.y}, {box.x + box.width - 1, box.y + box.height - 1}}; }

Imf::Slice slice_of(const Plane& plane, const Imf::Channel& channel, const Box& window) {
  return Imf::Slice::Make(channel.type, plane.row(0), window_of(window), plane.sample_bytes(), plane.row_bytes(),
                          channel.xSampling, channel.ySampling);
}

std::vector<Plane> read_channels(Imf::MultiPartInputFile& file, int part, const std::vector<std::string>& names,
                                 bool as_floats, std::string& fault) {
  if (names.empty()) return {};
  const Imf::Header& header = file.header(part);
  const Box window = box_of(header.dataWindow());
  std::vector<Plane> planes;
  planes.reserve(names.size());
  Imf::FrameBuffer buffer;
  for (const std::string& name : names) {
    Imf::Channel channel = header.channels()[name];
    if (as_floats) channel.type = Imf::FLOAT;
    planes.emplace_back(window.width / channel.xSampling, window.height / channel.ySampling,
                        channel.type == Imf::HALF ? 16 : 32);
    buffer.insert(name, slice_of(planes.back(), channel, window));
  }
  Imf::InputPart reader(file, part);
  reader.setFrameBuffer(buffer);
  constexpr int kRowsAtOnce = 16;  // A block of ZIP's, so that damage costs little more than it must.
  for (int y = 0; y < window.height; y += kRowsAtOnce) {
    try {
      reader.readPixels(window.y + y, window.y + std::min(y + kRowsAtOnce, window.height) - 1);
    } catch (const Iex::BaseExc&) {
      fault = "part of the picture is cut off or corrupt";
    }
  }
  return planes;
}

}  // namespace avdenoise::media::image
