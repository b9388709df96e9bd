#include "src/media/output/images/image_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "src/media/image/file.hpp"
#include "src/media/video/image_frame.hpp"
#include "src/media/video/pixel_format.hpp"

namespace avdenoise::media {
namespace {

image::WriteOptions options_for(ImageKind kind, const EncoderSettings& settings) {
  image::WriteOptions options;
  try {
    options = image::read_write_options(kind, settings.options);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  if (settings.pixel_format.empty()) return options;
  const AVPixFmtDescriptor& named = *av_pix_fmt_desc_get(find_pixel_format(settings.pixel_format));
  options.is_big_endian = (named.flags & AV_PIX_FMT_FLAG_BE) != 0;
  options.chroma_shift_x = named.log2_chroma_w;
  options.chroma_shift_y = named.log2_chroma_h;
  return options;
}

image::Image make(const ImageWriter::Maker& maker, const image::WriteOptions& options) {
  image::Image image = maker();
  if (options.dpi) {
    const double aspect = image.header.resolution.value_or(image::Resolution{}).aspect();
    image.header.resolution = {1.0 * *options.dpi, *options.dpi * aspect, image::Resolution::kInch};
  }
  return image;
}

}  // namespace

bool is_finished_image(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && !blaming(path, [&] { return image::is_unfinished(path); });
}

ImageWriter::ImageWriter(const Request& request, ImagePattern pattern, std::int64_t stack_pages, Notifier& notifier)
    : request_(request),
      pattern_(std::move(pattern)),
      stack_pages_(pattern_.is_single() && kind() == ImageKind::tiff && !is_pipe(request.output) ? stack_pages : 0),
      notifier_(notifier),
      options_(options_for(kind(), request.encoder)),
      dates_(request) {
  if (pattern_.is_single()) {
    single_file_.emplace(request.output,
                         request.overwrite || (request.skip_existing && !is_finished_image(request.output)));
  } else {
    const PendingFile trial(request.output, true, request.scratch_folder);
  }
}

void ImageWriter::expect_layers(int count) {
  waiting_.assign(count, nullptr);
  has_ended_layer_ = false;
}

void ImageWriter::add(int layer, std::int64_t number, Maker make) {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return !waiting_[layer] || has_ended_layer_; });
  if (waiting_[layer]) throw std::runtime_error("its layers do not have the same number of frames");
  waiting_[layer] = std::move(make);
  if (std::ranges::any_of(waiting_, std::logical_not())) return;
  has_changed_.notify_all();
  write(number, std::exchange(waiting_, std::vector<Maker>(waiting_.size())));
}

void ImageWriter::end_layer() {
  const std::scoped_lock lock(mutex_);
  has_ended_layer_ = true;
  has_changed_.notify_all();
}

std::string ImageWriter::encode(const std::vector<Maker>& layers) {
  std::vector<image::Image> images;
  for (const Maker& layer : layers) images.push_back(make(layer, options_));
  std::string fault;
  std::string file = image::write_file(kind(), images, options_, fault);
  // Damage that reaches the picture too has been named already.
  if (!fault.empty() && !images[0].header.is_damaged) {
    notifier_.warn(
        fmt::format("{} is damaged ({}), and what could be read was kept", images[0].header.native.exr_path, fault));
    ++damage_;
  }
  return file;
}

void ImageWriter::write(std::int64_t number, std::vector<Maker> layers) {
  numbers_.push_back(number);
  if (writes_stack()) return add_page(make(layers[0], options_));
  if (pattern_.is_single()) {
    if (numbers_.size() > 1) {
      throw std::runtime_error("it holds one frame; pick one with --frames, or number the images, as in out_%06d.png");
    }
    return single_file_->write(encode(layers));
  }
  std::string path = pattern_.path_of(number);
  if (request_.skip_existing && is_finished_image(path)) return;
  const bool overwrite = request_.overwrite || (request_.skip_existing && std::filesystem::exists(path));
  if (under_way_.size() == images_at_once()) wait_for_oldest();
  // The layers are moved into the call, so that their pictures are free as soon as that ends.
  const auto write_image = [this, overwrite, number](const std::string& name, std::vector<Maker> its_layers) {
    blaming(name, [&] {
      const std::string bytes = encode(std::exchange(its_layers, {}));
      PendingFile file(name, overwrite, request_.scratch_folder);
      file.write(bytes);
      dates_.date(file, number);
      file.commit();
    });
  };
  under_way_.push_back(std::async(std::launch::async, write_image, std::move(path), std::move(layers)));
}

void ImageWriter::add_page(const image::Image& page) {
  if (!stack_) {
    stack_stream_.open(single_file_->temporary_path(), std::ios::binary | std::ios::in | std::ios::out);
    stack_.emplace(stack_stream_, image::needs_big_tiff(page, stack_pages_));
  }
  stack_->add_page(page, options_);
}

void ImageWriter::wait_for_oldest() {
  std::future<void> oldest = std::move(under_way_.front());
  under_way_.pop_front();
  oldest.get();
}

/// The user's files are not removed, since they may be another shot's. Those outside a range were not asked about.
void ImageWriter::warn_of_stale_images() {
  if (numbers_.empty()) return;
  std::vector<std::int64_t> stale = pattern_.existing_numbers();
  std::erase_if(stale, [&](std::int64_t number) {
    return (request_.frames.first > 0 && number < numbers_.front()) ||
           (request_.frames.end != FrameRange::kOpenEnd && number > numbers_.back()) ||
           std::ranges::binary_search(numbers_, number);
  });
  if (stale.empty()) return;
  const std::string last = stale.size() > 1 ? " to " + pattern_.path_of(stale.back()) : "";
  notifier_.warn(fmt::format("{} older image(s) stay that are no frames of this input: {}{}", stale.size(),
                             pattern_.path_of(stale.front()), last));
}

int ImageWriter::finish() {
  while (!under_way_.empty()) wait_for_oldest();
  stack_.reset();
  if (single_file_) {
    if (stack_stream_.is_open()) stack_stream_.close();  // Or Windows would not rename the file.
    if (request_.size_limit) require_smaller(request_, std::filesystem::file_size(single_file_->temporary_path()));
    dates_.date(*single_file_);
    single_file_->sync();
  } else {
    warn_of_stale_images();
  }
  return damage_;
}

void ImageWriter::commit() {
  if (single_file_) single_file_->commit();
}

}  // namespace avdenoise::media
