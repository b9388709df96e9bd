// EXR with its layers, parts and windows, made and inspected with OpenEXR.

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>

#include <map>

#include "image_workspace.hpp"

namespace avdenoise::media::test {
namespace {

using Channels = std::map<std::string, std::vector<float>>;

struct Part {
  Channels channels;
  Imf::Header header{kWidth, kHeight};
};

Imath::Box2i window(int x, int y, int width = kWidth, int height = kHeight) {
  return {{x, y}, {x + width - 1, y + height - 1}};
}

/// A channel for each of the letters.
Channels named(const std::string& layer, const std::string& letters, const std::vector<float>& levels) {
  Channels channels;
  for (std::size_t at = 0; at < levels.size(); ++at)
    channels[layer + letters[at % letters.size()]].push_back(levels[at]);
  return channels;
}

Channels operator+(Channels a, Channels b) {
  a.merge(b);
  return a;
}

/// A channel called "id" holds the floats' bits as integers.
Imf::PixelType type_of(const std::string& channel) { return channel == "id" ? Imf::UINT : Imf::FLOAT; }

Imf::FrameBuffer buffer_of(const Part& part) {
  Imf::FrameBuffer buffer;
  for (const auto& [name, samples] : part.channels) {
    buffer.insert(name, Imf::Slice::Make(type_of(name), samples.data(), part.header.dataWindow()));
  }
  return buffer;
}

void write_exr(const std::string& name, const std::vector<Part>& parts) {
  std::vector<Imf::Header> headers;
  for (const Part& part : parts) {
    Imf::Header& header = headers.emplace_back(part.header);
    header.setType(Imf::SCANLINEIMAGE);
    for (const auto& channel : part.channels)
      header.channels().insert(channel.first, Imf::Channel(type_of(channel.first)));
  }
  Imf::MultiPartOutputFile file(name.c_str(), headers.data(), static_cast<int>(headers.size()));
  for (int index = 0; index < file.parts(); ++index) {
    Imf::OutputPart part(file, index);
    part.setFrameBuffer(buffer_of(parts[index]));
    part.writePixels(headers[index].dataWindow().size().y + 1);
  }
}

std::vector<Part> read_exr(const std::string& name) {
  Imf::MultiPartInputFile file(name.c_str());
  std::vector<Part> parts;
  for (int index = 0; index < file.parts(); ++index) {
    Part& part = parts.emplace_back(Part{.header = file.header(index)});
    const Imath::Box2i box = part.header.dataWindow();
    for (auto channel = part.header.channels().begin(); channel != part.header.channels().end(); ++channel) {
      part.channels[channel.name()].resize(std::size_t{1} * (box.size().x + 1) * (box.size().y + 1));
    }
    Imf::InputPart reader(file, index);
    reader.setFrameBuffer(buffer_of(part));
    reader.readPixels(box.min.y, box.max.y);
  }
  return parts;
}

class Exrs : public ImageWorkspace {
 protected:
  /// All comes through at strength 0. Denoising cleans the channels that `pictures` list for each part, and no other.
  static void expect_kept(const std::vector<Part>& parts, const std::vector<Channels>& pictures) {
    write_exr("in.exr", parts);
    copy("in.exr same.exr");
    clean("in.exr out.exr");
    const std::vector<Part> same = read_exr("same.exr");
    const std::vector<Part> out = read_exr("out.exr");
    ASSERT_EQ(out.size(), parts.size());
    for (std::size_t index = 0; index < parts.size(); ++index) {
      EXPECT_TRUE(same.at(index).channels == parts[index].channels);
      EXPECT_EQ(out[index].header.dataWindow(), parts[index].header.dataWindow());
      EXPECT_EQ(out[index].header.displayWindow(), parts[index].header.displayWindow());
      for (const auto& [name, samples] : parts[index].channels) {
        const std::vector<float>& result = out[index].channels.at(name);
        const auto truth = pictures[index].find(name);
        EXPECT_TRUE(truth != pictures[index].end() ? rms_between(result, truth->second) < 0.02 : result == samples)
            << name;
      }
    }
  }

  static Channels rgb(const std::string& layer, int seed) { return named(layer, "RGB", slope(3, seed)); }
};

TEST_F(Exrs, TheFinishedPictureIsDenoisedAndPassesAndDataAreKept) {
  const Channels data{{"Z", slope(1, 5)}, {"id", slope(1, 6)}};
  expect_kept({{rgb("", 1) + rgb("diffuse.", 2) + data}}, {rgb("", 0)});
  expect_kept({{rgb("View.AO.", 1) + rgb("View.Combined.", 2) + rgb("View.CryptoObject00.", 3)}},
              {rgb("View.Combined.", 0)});
  expect_kept({{rgb("N.", 1) + rgb("plate.", 2)}}, {rgb("plate.", 0)});
  write_exr("in.exr", {{named("", "YA", slope(2, 1))}});
  copy("in.exr out.exr");
  EXPECT_TRUE(read_exr("out.exr")[0].channels == named("", "YA", slope(2, 1)));
  write_exr("in.exr", {{data}});
  expect_refusal("in.exr other.exr", 1, "integers");
}

TEST_F(Exrs, EachViewAndPartIsDenoised) {
  Part stereo{rgb("", 1) + rgb("far.", 2)};
  Imf::addMultiView(stereo.header, {"near", "far"});
  expect_kept({stereo}, {rgb("", 0) + rgb("far.", 0)});
  EXPECT_TRUE(contains(denoise("in.exr near.mkv --strength 0 --depth 16"), "further views"));
  EXPECT_TRUE(Imf::hasMultiView(read_exr("out.exr")[0].header));

  std::vector<Part> parts{{rgb("", 1)}, {named("", "Y", slope(1, 2))}, {rgb("", 3)}};
  parts[0].header.setName("left");
  parts[1].header.setName("right");
  parts[1].header.dataWindow() = window(3, -5);
  parts[2].header.setName("normals");
  expect_kept(parts, {rgb("", 0), named("", "Y", slope(1, 0)), {}});
  output_of("for n in 1 2 3 4 5 6 7 8 9; do cp in.exr in$n.exr; done");
  copy("in%d.exr out%d.exr");
  EXPECT_TRUE(read("out9.exr") == read("same.exr"));
  expect_refusal("in%d.exr one.exr --strength 0", 1, "it holds one frame");
}

TEST_F(Exrs, OverscanIsKeptInAnExrAndOtherFormatsShowTheDisplayWindow) {
  Part part{rgb("", 1) + Channels{{"Z", slope(1, 2)}}};
  part.header.dataWindow() = window(16, 18);
  part.header.displayWindow() = window(20, 20, 32, 20);
  Imf::addOwner(part.header, "A studio");
  expect_kept({part}, {rgb("", 0)});
  EXPECT_EQ(Imf::owner(read_exr("out.exr")[0].header), "A studio");

  EXPECT_TRUE(contains(denoise("in.exr out.png --strength 0 --depth 16"), "Z of in.exr"));
  encode("whole.png", slope(3, 1), "");
  EXPECT_LT(rms_between(decoded("out.png"), decoded("whole.png", 3, "crop=32:20:4:2")), 1e-4);
  copy("in.exr cut.exr --crop 8:8:1:3");
  const Part cut = read_exr("cut.exr")[0];
  EXPECT_EQ(cut.header.displayWindow(), window(0, 0, 8, 8));
  for (const char* name : {"R", "Z"}) EXPECT_EQ(cut.channels.at(name)[0], part.channels[name][5 * kWidth + 5]);
  expect_refusal("in.exr flipped.exr --vf-before hflip", 1, "Z of the input");
}

TEST_F(Exrs, EachImageOfASequenceKeepsItsOwnDataWindow) {
  std::vector<Part> frames{{rgb("", 1)}, {rgb("", 2)}};
  frames[1].header.dataWindow() = window(-4, 7, kHeight, kWidth);
  write_exr("in1.exr", {frames[0]});
  write_exr("in2.exr", {frames[1]});
  copy("in%d.exr out%d.exr");
  for (const int number : {1, 2}) {
    const Part out = read_exr("out" + std::to_string(number) + ".exr")[0];
    EXPECT_EQ(out.header.dataWindow(), frames[number - 1].header.dataWindow());
    EXPECT_TRUE(out.channels == frames[number - 1].channels);
  }
}

TEST_F(Exrs, ColorsAreMultipliedOnTheWayInAndDividedOnTheWayOut) {
  encode("in.png", slope(4, 0), "");
  copy("in.png out.exr");
  const Channels straight = named("", "RGBA", slope(4, 0));
  EXPECT_NEAR(read_exr("out.exr")[0].channels["G"][0], straight.at("G")[0] * straight.at("A")[0], 1e-4);
  copy("out.exr out.png --depth 16");
  EXPECT_LT(rms_between(decoded("out.png", 4), slope(4, 0)), 1e-4);
}

TEST_F(Exrs, ColorsComeBackUnchangedFromAVideoOfExrFrames) {
  const Channels channels = named("", "RGBA", slope(4, 0));
  write_exr("in.exr", {{channels}});
  copy("in.exr film.mov --codec exr");
  copy("film.mov out.exr");
  EXPECT_NEAR(read_exr("out.exr")[0].channels["G"][0], channels.at("G")[0], 1e-6);
}

TEST_F(Exrs, EmptyPixelsStayEmptyAndAGlowStays) {
  Part part{rgb("", 1) + Channels{{"A", std::vector<float>(kWidth * kHeight)}}};
  constexpr int kEmptyPixels = 8 * kWidth;
  std::fill_n(part.channels["A"].rbegin(), kEmptyPixels, 1);
  for (const char* name : {"R", "G", "B"}) std::fill_n(part.channels[name].begin(), kEmptyPixels, 0);
  write_exr("in.exr", {part});
  clean("in.exr out.exr");
  const std::vector<float> red = read_exr("out.exr")[0].channels["R"];
  EXPECT_EQ(std::count(red.begin(), red.begin() + kEmptyPixels, 0), kEmptyPixels);
  EXPECT_GT(red[12 * kWidth], 0.3);
}

TEST_F(Exrs, LuminanceAndChromaBecomeRgb) {
  const std::vector<Imf::Rgba> pixels(kWidth * kHeight, {0.5F, 0.25F, 0.125F});
  {
    Imf::RgbaOutputFile file("in.exr", kWidth, kHeight, Imf::WRITE_YC);
    file.setFrameBuffer(pixels.data(), 1, kWidth);
    file.writePixels(kHeight);
  }
  copy("in.exr out.exr");
  Part out = read_exr("out.exr")[0];
  EXPECT_EQ(out.header.channels()["R"].type, Imf::HALF);
  EXPECT_NEAR(out.channels["R"][100], 0.5, 0.02);
  EXPECT_NEAR(out.channels["B"][100], 0.125, 0.02);
}

TEST_F(Exrs, GrayStaysGray) {
  encode("in.png", slope(4, 0), "-pix_fmt ya8");
  for (const std::string options : {"", "--pixel-format gbrpf32le"}) {
    copy("in.png out.exr " + options);
    Channels out = read_exr("out.exr")[0].channels;
    EXPECT_TRUE(out.at("R") == out.at("G") && out.at("G") == out.at("B"));
    EXPECT_GT(out["R"].back(), 0.2);
  }
}

}  // namespace
}  // namespace avdenoise::media::test
