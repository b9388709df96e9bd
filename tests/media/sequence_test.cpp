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
  EXPECT_TRUE(contains(denoise("in/%d.dpx out/%d.tif"), "header fields"));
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
