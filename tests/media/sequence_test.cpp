// Numbered images and single pictures.

#include "workspace.hpp"

namespace avdenoise::media::test {
namespace {

class Sequences : public Workspace {
 protected:
  /// Writes images from in/100.EXTENSION on.
  static void scan(const std::string& extension, const std::string& options, int frames = 8) {
    output_of("rm -rf in out && mkdir in out");
    make("in/%d." + extension, "-start_number 100 -c:v " + extension + " " + options,
         {.frames = frames, .pixel_format = "gbrp16le"});
  }

  static std::string images(const std::string& pattern) { return samples(pattern, "-pix_fmt gbrp16le"); }
  static std::string listing(const std::string& folder) { return output_of("ls -A " + folder + " | xargs"); }
};

TEST_F(Sequences, KeepTheirNumbersDepthAndBits) {
  for (const auto& [extension, options] :
       std::vector<std::pair<std::string, std::string>>{{"dpx", "-pix_fmt gbrp10le"},
                                                        {"dpx", "-pix_fmt rgb48be"},
                                                        {"tiff", "-pix_fmt rgb48le"},
                                                        {"png", "-pix_fmt gray"},
                                                        {"exr", "-pix_fmt gbrpf32le -format half"}}) {
    SCOPED_TRACE(extension + options);
    scan(extension, options, 2);
    denoise(std::string("in/%d.").append(extension).append(" out/%d.").append(extension).append(" --strength 0"));
    EXPECT_EQ(listing("out"), listing("in"));
    EXPECT_EQ(probe("out/101." + extension, "stream=pix_fmt"), probe("in/101." + extension, "stream=pix_fmt"));
    EXPECT_TRUE(samples("out/101." + extension) == samples("in/101." + extension));
  }
}

TEST_F(Sequences, EachDpxKeepsItsOwnHeader) {
  constexpr std::size_t kProjectName = 260;
  constexpr std::size_t kTransfer = 801;
  scan("dpx", "-pix_fmt gbrp10le", 2);
  std::string second = read("in/101.dpx");
  second.replace(kProjectName, 6, "Reel 2")[kTransfer] = 1;  // Printing density.
  write("in/101.dpx", second);
  EXPECT_FALSE(contains(denoise("in/%d.dpx out/%d.dpx"), "warning"));
  EXPECT_EQ(read("out/101.dpx").substr(kProjectName, 6), "Reel 2");
  EXPECT_EQ(read("out/101.dpx")[kTransfer], 1);
  EXPECT_FALSE(contains(read("out/100.dpx"), "Reel 2"));
}

TEST_F(Sequences, AreDenoisedAsAVideoIsAndTakeItsRate) {
  scan("dpx", "-pix_fmt gbrp10le");
  ffmpeg("-start_number 100 -i in/%d.dpx -c:v ffv1 in.mkv");
  denoise("in/%d.dpx scan.mov --codec ffv1 --frame-rate 23.976");
  denoise("in.mkv out/%03d.dpx");
  EXPECT_EQ(probe("scan.mov", "stream=r_frame_rate"), "24000/1001");
  EXPECT_TRUE(listing("out").starts_with("001.dpx"));
  EXPECT_TRUE(samples("scan.mov") == samples("out/%03d.dpx"));
  expect_refusal("in.mkv film.mkv --frame-rate 24", 2, "for image sequences");
}

TEST_F(Sequences, AMissingOrDamagedImageIsNamedAndCostsNoOther) {
  scan("dpx", "-pix_fmt gbrp10le");
  output_of("rm in/102.dpx && truncate -s 3000 in/105.dpx && : >in/100.dpx");
  const Result result = shell("avdenoise in/%d.dpx out/%d.dpx --strength 0 --quiet");
  EXPECT_EQ(result.status, 3);
  for (const char* fault : {"in/100.dpx is damaged", "in/102.dpx is missing", "in/105.dpx is damaged"}) {
    EXPECT_TRUE(contains(result.err, fault));
  }
  EXPECT_EQ(listing("out"), "101.dpx 103.dpx 104.dpx 106.dpx 107.dpx\n");
  output_of("cd out && for image in *; do cmp $image ../in/$image || exit; done");
}

TEST_F(Sequences, AnImageThatIsCutShortIsDamagedInEveryFormat) {
  for (const auto& [extension, options] :
       std::vector<std::pair<std::string, std::string>>{{"exr", "-pix_fmt gbrpf32le -format half -compression zip16"},
                                                        {"exr", "-pix_fmt gbrpf32le -compression none"},
                                                        {"tiff", "-pix_fmt rgb48le -compression_algo raw"},
                                                        {"dpx", "-pix_fmt gbrp12le"},
                                                        {"dpx", "-pix_fmt rgb24 -vf scale=63:200"},
                                                        {"png", "-pix_fmt rgb24"}}) {
    SCOPED_TRACE(extension + options);
    scan(extension, options, 2);
    const std::string cut = "in/101." + extension;
    output_of("truncate -s -500 " + cut);
    const Result result = shell("avdenoise --strength 0 in/%d." + extension + " out/%d.tif");
    EXPECT_EQ(result.status, 3);
    EXPECT_TRUE(contains(result.err, cut + " is damaged"));
  }
}

TEST_F(Sequences, AnExrThatIsCorruptInsideIsDamaged) {
  scan("exr", "-pix_fmt gbrpf32le -format half -compression zip16", 1);
  std::string file = read("in/100.exr");
  write("in/100.exr", file.replace(file.size() / 2, 8, "spoiled!"));
  EXPECT_EQ(shell("avdenoise in/100.exr out/100.exr --strength 0").status, 3);
}

TEST_F(Sequences, AFinishedOneIsSkippedAndKeepsItsReport) {
  scan("dpx", "-pix_fmt gbrp10le", 4);
  make("in.mkv", "", {.frames = 4});
  for (const std::string files : {"in/%d.dpx out/a%d.dpx", "in.mkv out/b%d.dpx", "in.mkv out/c%d.dpx --frames 1:3"}) {
    const std::string job = files + " --strength 0 --skip-existing --report r.json";
    denoise(job);
    const std::string report = read("r.json");
    EXPECT_TRUE(contains(denoise(job), "exists: skipped"));
    EXPECT_EQ(read("r.json"), report);
  }
  output_of("rm out/b4.dpx");
  EXPECT_TRUE(
      contains(denoise("in.mkv out/b%d.dpx --strength 0 --skip-existing"), "2 frames"));  // From the one before.
}

TEST_F(Sequences, AResumedRunPassesOverDamageAndStillNamesIt) {
  scan("dpx", "-pix_fmt gbrp10le");
  output_of("rm in/102.dpx && : >in/101.dpx && : >in/107.dpx");
  const auto resume = [] {
    const Result result = shell("avdenoise in/%d.dpx out/%d.dpx --algorithm bilateral --skip-existing --report r.json");
    EXPECT_EQ(result.status, 3);
    for (const char* fault : {"101.dpx is damaged", "102.dpx is missing", "107.dpx is damaged"}) {
      EXPECT_TRUE(contains(result.err, fault));
    }
    EXPECT_TRUE(contains(read("r.json"), "\"damage\": 3"));
    return result.err;
  };
  resume();
  output_of("rm out/106.dpx");
  EXPECT_TRUE(contains(resume(), "1 frames"));
  EXPECT_TRUE(contains(resume(), "exists: skipped"));
  EXPECT_TRUE(contains(read("r.json"), "\"image_number\":106}"));
}

TEST_F(Sequences, TheLastMarkInANameIsTheNumber) {
  scan("dpx", "-pix_fmt gbrp10le", 1);
  denoise("in/%d.dpx out/50%dark_%04d.dpx --strength 0");
  EXPECT_EQ(listing("out"), "50%dark_0100.dpx\n");
}

TEST_F(Sequences, AGrayDpxKeepsItsDepthSamplesAndHeader) {
  constexpr std::size_t kTransfer = 801;
  constexpr std::size_t kDepth = 803;
  constexpr std::size_t kPacking = 804;
  constexpr std::size_t kInputDevice = 1556;
  for (const auto& [depth, order, scanner] : {std::tuple{10, "le", "Other"}, std::tuple{10, "be", "Other"},
                                              std::tuple{10, "be", "Scanity"}, std::tuple{12, "be", "Other"}}) {
    SCOPED_TRACE(testing::Message() << depth << order << scanner);
    // Any bits are a picture, so a 16-bit file needs only another header. Its rows do not fill their last word.
    scan("dpx", std::string("-vf scale=61:47 -pix_fmt gray16") + order, 1);
    std::string source = read("in/100.dpx");
    source.replace(kInputDevice, std::string(scanner).size(), scanner)[kTransfer] = 1;
    source[kDepth] = static_cast<char>(depth);
    source[kPacking + (source.starts_with("SDPX") ? 1 : 0)] = 1;
    write("in/100.dpx", source);
    EXPECT_FALSE(contains(denoise("in/%d.dpx out/%d.dpx --strength 0"), "warning"));
    EXPECT_EQ(probe("out/100.dpx", "stream=pix_fmt"), probe("in/100.dpx", "stream=pix_fmt"));
    EXPECT_TRUE(samples("out/100.dpx") == samples("in/100.dpx"));
    EXPECT_EQ(read("out/100.dpx")[kTransfer], 1);
  }
}

TEST_F(Sequences, AnEightBitDpxKeepsItsHeaderInEitherByteOrder) {
  constexpr std::size_t kProjectName = 260;
  constexpr std::size_t kDepth = 803;
  scan("dpx", "-pix_fmt rgb48be", 1);
  std::string source = read("in/100.dpx");
  source.replace(kProjectName, 6, "Reel 2")[kDepth] = 8;
  write("in/100.dpx", source);
  denoise("in/%d.dpx out/%d.dpx --strength 0");
  EXPECT_EQ(read("out/100.dpx").substr(kProjectName, 6), "Reel 2");
  EXPECT_TRUE(samples("out/100.dpx") == samples("in/100.dpx"));
}

TEST_F(Sequences, APngKeepsItsColorAndTextChunks) {
  using namespace std::string_literals;
  constexpr std::size_t kAfterImageHeader = 33;
  const std::string chunks = "\0\0\0\4gAMA\0\0\xb1\x8f\x0b\xfc\x61\x05\0\0\0\6tEXtReel\0A\x4a\xb3\x02\x25"s;
  scan("png", "-pix_fmt rgb24", 1);
  write("in/100.png", read("in/100.png").insert(kAfterImageHeader, chunks));
  for (const std::string files : {"in/%d.png out/%d.png", "in/100.png out/100.png"}) {
    EXPECT_FALSE(contains(denoise(files + " --strength 0 --overwrite"), "warning"));
    EXPECT_TRUE(contains(read("out/100.png"), chunks));
    EXPECT_TRUE(samples("out/100.png") == samples("in/100.png"));
  }
}

TEST_F(Sequences, EachImageKeepsItsOwnFormAndAVideoGetsTheWidest) {
  output_of("mkdir in out");
  const std::vector<Clip> clips{
      {1, "64x48", "gray"}, {2, "64x48", "rgb48be"}, {1, "64x48", "rgba"}, {1, "48x64", "rgb24"}};
  for (int number = 1; const Clip& clip : clips) {
    make("in/%d.png", "-c:v png -start_number " + std::to_string(number), clip);
    number += clip.frames;
  }
  EXPECT_TRUE(contains(denoise("in/%d.png out/%d.png --strength 0"), "5 frames"));
  for (const std::string name : {"1.png", "2.png", "3.png", "4.png", "5.png"}) {
    EXPECT_EQ(probe("out/" + name, "stream=width,pix_fmt"), probe("in/" + name, "stream=width,pix_fmt"));
    EXPECT_TRUE(samples("out/" + name) == samples("in/" + name));
  }
  expect_refusal("in/%d.png out.mkv", 1, "in/5.png is 48x64");
  output_of("rm in/5.png");
  denoise(std::string("in/%d.png out.mkv") + kExact);
  EXPECT_EQ(probe("out.mkv", "stream=pix_fmt"), "gbrap16le");
  EXPECT_TRUE(samples("out.mkv", "-vf trim=start_frame=2:end_frame=3 -pix_fmt rgb48be") == samples("in/3.png"));
}

TEST_F(Sequences, ImagesThatANameJustMissesAreNotPassedOver) {
  scan("png", "-pix_fmt rgb24", 2);
  for (const std::string name : {"099.png", "-1.png", "102.PNG"}) {
    output_of("cp in/100.png in/" + name);
    expect_refusal("in/%d.png out.mkv", 1, "in/" + name + " would be passed over");
    output_of("rm in/" + name);
  }
  output_of("cp in/100.png in/0100.png");
  denoise("in/%d.png out/%d.png --strength 0");
}

TEST_F(Sequences, TheTailOfAnOlderOneIsNamed) {
  scan("png", "-pix_fmt rgb24", 5);
  output_of("cp in/* out && rm in/103.png in/104.png");
  EXPECT_TRUE(contains(denoise("in/%d.png out/%d.png --strength 0 --overwrite"), "out/103.png to out/104.png"));
  EXPECT_FALSE(contains(denoise("in/%d.png out/%d.png --strength 0 --overwrite --frames 1:2"), "warning"));
}

TEST_F(Sequences, ResumingMakesEmptyAndCutImagesAgain) {
  scan("png", "-pix_fmt rgb24", 3);
  for (const std::string extension : {"dpx", "tif", "exr", "png", "jpg"}) {
    SCOPED_TRACE(extension);
    for (const std::string& job : {"in/%d.png out/%d." + extension, "in/100.png out/101." + extension}) {
      denoise(job + " --strength 0 --overwrite");
      const std::string whole = read("out/101." + extension);
      for (const std::size_t size : {std::size_t{0}, whole.size() - 200}) {
        write("out/101." + extension, whole.substr(0, size));
        denoise(job + " --strength 0 --skip-existing");
        EXPECT_TRUE(read("out/101." + extension) == whole);
      }
      EXPECT_TRUE(contains(denoise(job + " --skip-existing"), "skipped"));
    }
  }
}

TEST_F(Sequences, AGapStaysOneUnderAGraphAndCanBeFilledLater) {
  scan("png", "-pix_fmt rgb24", 4);
  const std::string job = "avdenoise in/%d.png out/%d.png --strength 0 --skip-existing --vf-before ";
  output_of("mv in/101.png .");
  EXPECT_EQ(shell(job + "null").status, 3);
  EXPECT_EQ(listing("out"), "100.png 102.png 103.png\n");
  EXPECT_TRUE(contains(shell(job + "fps=12").err, "error"));
  output_of("mv 101.png in && " + job + "null");
  EXPECT_TRUE(samples("out/101.png") == samples("in/101.png") && samples("out/103.png") == samples("in/103.png"));
}

TEST_F(Sequences, AResumedFilmThatHasLostAFrameGivesTheImagesOfAWholeRun) {
  output_of("mkdir out");
  make("in.avi", "-c:v mjpeg", {.frames = 130, .size = "16x16", .pixel_format = "yuvj420p"});
  std::string film = read("in.avi");
  const std::size_t start = film.find("\xff\xd8\xff", film.find("\xff\xd8\xff") + 1);
  const std::size_t length = film.find("\xff\xd9", start) - start;
  write("in.avi", film.replace(start, length, length, '\0'));
  const std::string job = "avdenoise in.avi out/%d.png --strength 0 --skip-existing";
  for (const char* between : {"true", "cp -r out whole && rm out/12?.png", "true"}) {
    output_of(between);
    EXPECT_EQ(shell(job).status, 3);
  }
  output_of("diff -r out whole");
}

TEST_F(Sequences, ASignalLeavesNoHiddenFileWhileOthersAreBeingStarted) {
  scan("png", "-pix_fmt rgb24", 60);
  output_of("for shot in a b c d e f; do for image in in/1??.png; do ln $image in/$shot${image#in/}; done; done");
  for (int turn = 0; turn < 10; ++turn) {
    shell(
        "avdenoise --output-dir out in/a%d.png in/b%d.png in/c%d.png in/d%d.png in/e%d.png in/f%d.png --jobs 6 "
        "--strength 0 "
        "--device cpu --threads 1 & while kill -0 $! && [ $(ls out | wc -l) -lt 20 ]; do :; done; kill $!; wait");
    EXPECT_FALSE(contains(listing("out"), ".part"));
    output_of("rm out/*");
  }
}

TEST_F(Sequences, RangesAndResumedRunsGiveTheBitsOfAWholeRunEvenAfterDamage) {
  scan("png", "-pix_fmt rgb24", 100);
  output_of("mkdir parts && echo junk >in/103.png");
  const std::string job = "avdenoise --preset veryfast --device cpu --dither in/%d.png ";
  EXPECT_EQ(shell(job + "out/%d.png").status, 3);
  EXPECT_EQ(shell(job + "parts/%d.png --frames 0:3").status, 3);
  EXPECT_EQ(shell(job + "parts/%d.png --frames 3:70").status, 3);
  output_of(job + "parts/%d.png --frames 70:");
  output_of("diff -r out parts && rm parts/19[2-9].png parts/180.png");
  write("parts/185.png", "kept");
  output_of(job + "parts/%d.png --frames 10: --skip-existing");
  EXPECT_EQ(read("parts/185.png"), "kept");
  output_of("diff -r -x 185.png out parts");
}

TEST_F(Sequences, NoImageIsReplacedUnaskedOrLeftHalfWritten) {
  scan("dpx", "-pix_fmt gbrp10le");
  write("out/105.dpx", "precious");
  expect_refusal("in/%d.dpx out/%d.dpx", 1, "out/105.dpx: the file exists");
  expect_refusal("in/%d.dpx in/%03d.dpx --overwrite", 2, "would overwrite an input");
  expect_refusal("in/%04d.dpx out/%04d.dpx", 1, "no image has such a name");
  expect_refusal("in/%d.dpx nowhere/%d.dpx", 1, "No such file");
  EXPECT_EQ(shell("ulimit -f 8; avdenoise in/%d.dpx out/%d.dpx --strength 0 --overwrite").status, 1);
  EXPECT_EQ(listing("out"), "105.dpx\n");
  EXPECT_EQ(read("out/105.dpx"), "precious");
}

TEST_F(Sequences, MemoryIsFlatOverTenTimesTheImages) {
  scan("dpx", "-pix_fmt gbrp10le", 800);
  const std::string job = "in/%d.dpx out/%d.dpx --overwrite --strength 0 --frames 0:";
  const long few = peak_kib(job + "80");
  EXPECT_LT(peak_kib(job) - few, 4000);  // The further images hold 13,000.
}

TEST_F(Sequences, ASinglePictureIsReadWithoutItsNeighbors) {
  scan("tiff", "-pix_fmt rgb48le", 2);
  EXPECT_TRUE(contains(denoise("in/100.tiff out/still.tiff --sigma 6"), "1 frames"));
  EXPECT_EQ(probe("out/still.tiff", "stream=pix_fmt"), "rgb48le");
  EXPECT_FALSE(images("out/still.tiff") == images("in/100.tiff"));
  expect_refusal("in/%d.tiff out/one.png --strength 0", 1, "it holds one frame");
}

TEST_F(Sequences, NoOtherFileTakesThePlaceOfAnImage) {
  scan("png", "-pix_fmt rgb24", 3);
  output_of("ln -s in/101.png link.png && ln -s out alias");
  for (const std::string job : {"--preview in/101.png", "--preview link.png", "--preview ./in/7.png",
                                "in/102.png --frames 0:1 --overwrite", "out.mkv --grain-table in/100.png"}) {
    expect_refusal("in/%d.png " + job, 2, "the images of in/%d.png");
  }
  expect_refusal("in/%d.png out/%d.png --preview alias/101.png --skip-existing", 2, "the images of out/%d.png");
  denoise("in/%d.png out/%d.png --preview out/sheet.png");
}

}  // namespace
}  // namespace avdenoise::media::test
