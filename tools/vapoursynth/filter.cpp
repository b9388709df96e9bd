// The filter is three nodes, so that VapourSynth runs the copies on all its threads and only the denoiser on one at a
// time, and no thread ever waits for another:
//
//     source -> CopyIn -> Run -> CopyOut
//
// Pictures pass between them on the clip's shelves. A node claims a picture's place before it asks for the picture, and
// the claim lasts until its request ends, whichever way. The frames that the first two nodes return are empty tickets,
// which only say that the place has been filled.

#include "tools/vapoursynth/filter.hpp"

#include <VSHelper4.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tools/vapoursynth/cursor_set.hpp"

namespace avdenoise::vapoursynth {
namespace {

/// A cursor keeps this many outputs, and one for each thread: enough for a later filter with a radius of 16.
constexpr int kNeighbors = 32;
constexpr VSVideoFormat kTicketFormat{
    .colorFamily = cfGray, .sampleType = stInteger, .bitsPerSample = 8, .bytesPerSample = 1, .numPlanes = 1};

/// One call of a node for frame `n`.
struct Call {
  int n;
  VSFrameContext* context;
  VSCore* core;
  const VSAPI* api;
  std::vector<Claim>& claims;  ///< They last from call to call of one request.

  void request(const Node& node, int index) const { api->requestFrameFilter(index, node.get(), context); }
  /// For a node that puts its result on `shelf`.
  void request(const Node& node, int index, auto& shelf) const {
    claims.push_back(shelf.claim(index));
    request(node, index);
  }
  [[nodiscard]] NewFrame ticket() const { return {api->newVideoFrame(&kTicketFormat, 1, 1, nullptr, core), {api}}; }
  [[nodiscard]] Frame fetch(const Node& node) const { return {api->getFrameFilter(n, node.get(), context), {api}}; }
};

std::runtime_error lost_frame(int n) {
  return std::runtime_error(
      fmt::format("no progress: frame {} was asked for, and VapourSynth did not have it made", n));
}

/// Shelves a frame of the source and of the reference.
struct CopyIn {
  std::shared_ptr<Clip> clip;
  Arguments arguments;
  std::atomic_flag has_warned{};

  NewFrame start(const Call& call) const {
    if (clip->inputs.find(call.n)) return call.ticket();
    call.request(arguments.clip, call.n);
    if (arguments.reference) call.request(arguments.reference, call.n);
    return nullptr;
  }

  NewFrame resume(const Call& call) {
    const Frame frame = call.fetch(arguments.clip);
    Input input{.picture = copy_picture(call.api, frame), .properties = copy_properties(call, frame)};
    if (arguments.reference) input.reference = copy_picture(call.api, call.fetch(arguments.reference));
    clip->inputs.put(call.n, std::move(input));
    return call.ticket();
  }

  Picture copy_picture(const VSAPI* api, const Frame& frame) const {
    Picture picture = clip->input_pool.take();
    for (int plane = 0; plane < plane_count(clip->format); ++plane) {
      const PlaneShape shape = plane_shape(clip->format, plane);
      vsh::bitblt(picture.view.planes[plane].data, picture.view.planes[plane].stride_bytes,
                  api->getReadPtr(frame.get(), plane), api->getStride(frame.get(), plane), shape.row_bytes, shape.rows);
    }
    return picture;
  }

  Map copy_properties(const Call& call, const Frame& frame) {
    const VSAPI* api = call.api;
    Map properties(api->createMap(), {api});
    api->copyMap(api->getFramePropertiesRO(frame.get()), properties.get());
    if (arguments.field_order_is_given) {
      set_field_order(properties.get(), clip->format.field_order, api);
    } else if (field_order_of(properties.get(), api) != clip->format.field_order && !has_warned.test_and_set()) {
      warn("_FieldBased changes in mid-clip; all frames are treated as the first, or as field_order says", call.core,
           api);
    }
    return properties;
  }
};

/// Shelves a denoised frame. VapourSynth lets one request finish before the next starts, so seeks cannot undo each
/// other, and each fetches its many inputs a batch at a time.
struct Run {
  std::shared_ptr<Clip> clip;
  Node copy_in;
  int batch_size;
  CursorSet cursors{*clip};
  int batch_first = 0;
  int batch_end = 0;

  NewFrame start(const Call& call) { return cursors.start(call.n) ? call.ticket() : request_batch(call); }

  NewFrame resume(const Call& call) {
    if (cursors.resume(call.n)) return call.ticket();
    // Asking for the same batch again would never end.
    if (cursors.next_input() == batch_first) throw lost_frame(batch_first);
    for (int i = batch_first; i < batch_end; ++i) call.api->releaseFrameEarly(copy_in.get(), i, call.context);
    call.claims.clear();
    return request_batch(call);
  }

  NewFrame request_batch(const Call& call) {
    batch_first = cursors.next_input();
    const int needed = std::max(call.n - batch_first + cursors.delay() + 1, 1);
    batch_end = batch_first + std::min({batch_size, clip->length - batch_first, needed});
    for (int i = batch_first; i < batch_end; ++i) call.request(copy_in, i, clip->inputs);
    return nullptr;
  }
};

/// Makes VapourSynth's frame from a shelved one.
struct CopyOut {
  std::shared_ptr<Clip> clip;
  Node copy_in;
  Node run;
  int delay;
  VSVideoFormat format;

  NewFrame start(const Call& call) const {
    // Where a cursor is on its way here, the one new input that this frame takes is made while it waits its turn.
    // Elsewhere that would make the source seek twice.
    const int far = 2 * clip->kept;
    const int gap = clip->outputs.gap_before(call.n, far);
    if (gap > 0 && gap < far && call.n < clip->length - delay) call.request(copy_in, call.n + delay, clip->inputs);
    call.request(run, call.n, clip->outputs);
    return nullptr;
  }

  NewFrame resume(const Call& call) const {
    const VSAPI* api = call.api;
    const std::shared_ptr<const Output> output = clip->outputs.find(call.n);
    if (!output) throw lost_frame(call.n);
    NewFrame frame(api->newVideoFrame(&format, clip->format.width, clip->format.height, nullptr, call.core), {api});
    VSMap* properties = api->getFramePropertiesRW(frame.get());
    api->copyMap(output->properties.get(), properties);
    api->mapSetInt(properties, "AvdenoiseSceneStart", output->info.starts_scene, maReplace);
    api->mapSetFloat(properties, "AvdenoiseRepairedShare", output->info.repaired_share, maReplace);
    api->mapSetFloat(properties, "AvdenoiseExposureChange", output->info.exposure_change, maReplace);
    for (int plane = 0; plane < format.numPlanes; ++plane) {
      const PlaneShape shape = plane_shape(clip->output_format, plane);
      const PlaneView& from = output->picture.view.planes[plane];
      vsh::bitblt(api->getWritePtr(frame.get(), plane), api->getStride(frame.get(), plane), from.data,
                  from.stride_bytes, shape.row_bytes, shape.rows);
      api->mapSetFloat(properties, "AvdenoiseSigma", output->info.noise[plane].sigma_8bit,
                       plane == 0 ? maReplace : maAppend);
    }
    return frame;
  }
};

template <class Step>
const VSFrame* VS_CC get_frame(int n, int reason, void* instance, void** state, VSFrameContext* context, VSCore* core,
                               const VSAPI* api) noexcept {
  using Claims = std::vector<Claim>;
  std::unique_ptr<Claims> claims(static_cast<Claims*>(std::exchange(*state, nullptr)));
  if (reason == arError) return nullptr;  // VapourSynth passes the message on.
  try {
    Step& step = *static_cast<Step*>(instance);
    if (!claims) claims = std::make_unique<Claims>();
    const Call call{n, context, core, api, *claims};
    NewFrame frame = reason == arInitial ? step.start(call) : step.resume(call);
    if (!frame) *state = claims.release();  // VapourSynth will call again, if only with an error.
    return frame.release();
  } catch (...) {
    api->setFilterError(describe_exception(), context);
    return nullptr;
  }
}

struct NodeMaker {
  VSCore* core;
  const VSAPI* api;

  template <class Step>
  Node make(const char* name, const VSVideoInfo& video, VSFilterMode mode,
            const std::vector<VSFilterDependency>& sources, std::unique_ptr<Step> step) const {
    const auto free = [](void* instance, VSCore*, const VSAPI*) { delete static_cast<Step*>(instance); };
    Node node(api->createVideoFilter2(name, &video, get_frame<Step>, free, mode, sources.data(),
                                      static_cast<int>(sources.size()), step.release(), core),
              {api});
    if (!node) throw std::runtime_error("VapourSynth refused the output's format");
    return node;
  }

  /// Tickets must never be cached: the place that one speaks of may have been emptied since.
  template <class Step>
  Node make_inner(const char* name, int length, VSFilterMode mode, const std::vector<VSFilterDependency>& sources,
                  std::unique_ptr<Step> step) const {
    const VSVideoInfo tickets{.format = kTicketFormat, .width = 1, .height = 1, .numFrames = length};
    Node node = make(name, tickets, mode, sources, std::move(step));
    api->setCacheMode(node.get(), cmForceDisable);
    return node;
  }
};

}  // namespace

Node make_filter(Arguments arguments, VSCore* core, const VSAPI* api) {
  VSCoreInfo info{};
  api->getCoreInfo(core, &info);
  VSVideoInfo video = *api->getVideoInfo(arguments.clip.get());
  const auto clip =
      std::make_shared<Clip>(arguments.format, arguments.options, video.numFrames, kNeighbors + info.numThreads);
  const VSVideoFormat samples = video.format;
  api->queryVideoFormat(&video.format, samples.colorFamily, samples.sampleType, clip->output_format.bit_depth,
                        samples.subSamplingW, samples.subSamplingH, core);
  const NodeMaker maker{core, api};

  std::vector<VSFilterDependency> sources{{arguments.clip.get(), rpStrictSpatial}};
  if (arguments.reference) sources.push_back({arguments.reference.get(), rpStrictSpatial});
  Node copy_in = maker.make_inner("DenoiseCopyIn", clip->length, fmParallel, sources,
                                  std::unique_ptr<CopyIn>(new CopyIn{clip, std::move(arguments)}));

  sources = {{copy_in.get(), rpGeneral}};
  std::unique_ptr<Run> step(new Run{clip, Node(api->addNodeRef(copy_in.get()), {api}), info.numThreads});
  const int delay = step->cursors.delay();
  Node run = maker.make_inner("DenoiseRun", clip->length, fmFrameState, sources, std::move(step));

  sources.push_back({run.get(), rpStrictSpatial});
  return maker.make(
      "Denoise", video, fmParallel, sources,
      std::unique_ptr<CopyOut>(new CopyOut{clip, std::move(copy_in), std::move(run), delay, video.format}));
}

void warn(const std::string& message, VSCore* core, const VSAPI* api) {
  api->logMessage(mtWarning, ("avdenoise.Denoise: " + message).c_str(), core);
}

const char* describe_exception() noexcept {
  thread_local std::array<char, 2048> text;
  const auto describe = [](const char* cause) {
    std::snprintf(text.data(), text.size(), "avdenoise.Denoise: %s", cause);
  };
  try {
    throw;
  } catch (const std::exception& error) {
    describe(error.what());
  } catch (...) {
    describe("unknown failure");
  }
  return text.data();
}

}  // namespace avdenoise::vapoursynth
