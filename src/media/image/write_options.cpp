#include "src/media/image/write_options.hpp"

#include <ImfCompression.h>
#include <fmt/core.h>
#include <png.h>
#include <tiff.h>

#include <charconv>
#include <initializer_list>
#include <stdexcept>
#include <string_view>

namespace avdenoise::media::image {
namespace {

struct Option {
  Kind kind;
  const std::string& key;
  const std::string& value;

  [[nodiscard]] bool is(Kind its_kind, std::string_view its_key) const { return kind == its_kind && key == its_key; }

  [[noreturn]] void refuse(const std::string& choices) const {
    throw std::invalid_argument(
        fmt::format("the encoder {} does not take {}={}; it takes {}", name_of(kind), key, value, choices));
  }

  [[nodiscard]] int number(int least, int most) const {
    int read = 0;
    const char* end = value.data() + value.size();
    if (value.empty() || std::from_chars(value.data(), end, read).ptr != end || read < least || read > most) {
      refuse(fmt::format("{} to {}", least, most));
    }
    return read;
  }

  [[nodiscard]] int choice(std::initializer_list<std::pair<std::string_view, int>> choices) const {
    std::string names;
    for (const auto& [name, code] : choices) {
      if (name == value) return code;
      names.append(names.empty() ? "" : ", ").append(name);
    }
    refuse(names);
  }
};

}  // namespace

WriteOptions read_write_options(Kind kind, const std::vector<std::pair<std::string, std::string>>& given) {
  WriteOptions options;
  for (const auto& [key, value] : given) {
    const Option option{kind, key, value};
    if (option.is(Kind::tiff, "compression_algo")) {
      options.compression = option.choice({{"raw", COMPRESSION_NONE},
                                           {"packbits", COMPRESSION_PACKBITS},
                                           {"lzw", COMPRESSION_LZW},
                                           {"deflate", COMPRESSION_ADOBE_DEFLATE}});
    } else if (option.is(Kind::exr, "compression")) {
      options.compression = option.choice({{"none", Imf::NO_COMPRESSION},
                                           {"rle", Imf::RLE_COMPRESSION},
                                           {"zip1", Imf::ZIPS_COMPRESSION},
                                           {"zip16", Imf::ZIP_COMPRESSION},
                                           {"piz", Imf::PIZ_COMPRESSION},
                                           {"dwaa", Imf::DWAA_COMPRESSION},
                                           {"dwab", Imf::DWAB_COMPRESSION}});
    } else if (option.is(Kind::exr, "format")) {
      options.is_half = option.choice({{"half", 1}, {"float", 0}}) != 0;
    } else if (option.is(Kind::png, "compression_level")) {
      options.compression = option.number(0, 9);
    } else if (option.is(Kind::png, "pred")) {
      options.png_filters = option.choice({{"none", PNG_FILTER_NONE},
                                           {"sub", PNG_FILTER_SUB},
                                           {"up", PNG_FILTER_UP},
                                           {"avg", PNG_FILTER_AVG},
                                           {"paeth", PNG_FILTER_PAETH},
                                           {"mixed", PNG_ALL_FILTERS}});
    } else if (option.is(Kind::jpeg, "quality")) {
      options.quality = option.number(1, 100);
    } else if (key == "dpi" && kind != Kind::dpx && kind != Kind::exr) {
      options.dpi = option.number(1, 65535);
    } else {
      throw std::invalid_argument(fmt::format("the encoder {} has no option '{}'", name_of(kind), key));
    }
  }
  return options;
}

}  // namespace avdenoise::media::image
