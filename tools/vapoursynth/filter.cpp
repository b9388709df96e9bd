// The filter is three nodes, so that VapourSynth runs the copies on all its threads and only the denoiser on one at a
// time, and no thread ever waits for another:
//
//     source -> CopyIn -> Run -> CopyOut
//
// Pictures pass between them on the clip's shelves. The frames that the first two return are tickets: one keeps an
// item on its shelf for as long as VapourSynth keeps the ticket, whichever way the request ends.

#include "tools/vapoursynth/filter.hpp"

#include <VSHelper4.h>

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

  void request(const Node& node, int index) const { api->requestFrameFilter(index, node.get(), context); }
  [[nodiscard]] Frame fetch(const Node& node) const { return {api->getFrameFilter(n, node.get(), context), {api}}; }
};

NewFrame make_ticket(const Call& call, std::shared_ptr<const void> item) {
  using Holder = std::shared_ptr<const void>;
  const VSAPI* api = call.api;
  NewFrame ticket(api->newVideoFrame(&kTicketFormat, 1, 1, nullptr, call.core), {api});
  // A function is the one kind of property that has a destructor.
  VSFunction* holder =
      api->createFunction([](const VSMap*, VSMap*, void*, VSCore*, const VSAPI*) {}, new Holder(std::move(item)),
                          [](void* held) { delete static_cast<Holder*>(held); }, call.core);
  api->mapConsumeFunction(api->getFramePropertiesRW(ticket.get()), "holder", holder, maReplace);
  return ticket;
}

/// Shelves a frame of the source and of the reference.
struct CopyIn {
  std::shared_ptr<Clip> clip;
  Arguments arguments;
  std::atomic_flag has_warned{};

  NewFrame start(const Call& call) const {
    if (auto input = clip->inputs.find(call.n)) return make_ticket(call, std::move(input));
    call.request(arguments.clip, call.n);
    if (arguments.reference) call.request(arguments.reference, call.n);
    return nullptr;
  }

  NewFrame resume(const Call& call) {
    const Frame frame = call.fetch(arguments.clip);
    Input input{.picture = copy_picture(call.api, frame), .properties = copy_properties(call, frame)};
    if (arguments.reference) input.reference = copy_picture(call.api, call.fetch(arguments.reference));
    return make_ticket(call, clip->inputs.put(call.n, std::move(input)));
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

  NewFrame start(const Call& call) { return answer(call, cursors.start(call.n)); }

  NewFrame resume(const Call& call) {
    auto output = cursors.resume(call.n);
    for (int i = batch_first; i < batch_end; ++i) call.api->releaseFrameEarly(copy_in.get(), i, call.context);
    return answer(call, std::move(output));
  }

  NewFrame answer(const Call& call, std::shared_ptr<const Output> output) {
    if (output) return make_ticket(call, std::move(output));
    batch_first = cursors.next_input();
    batch_end =
        batch_first + std::min({batch_size, clip->length - batch_first, call.n - batch_first + cursors.delay() + 1});
    for (int i = batch_first; i < batch_end; ++i) call.request(copy_in, i);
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
    if (gap > 0 && gap < far && call.n < clip->length - delay) call.request(copy_in, call.n + delay);
    call.request(run, call.n);
    return nullptr;
  }

  NewFrame resume(const Call& call) const {
    const VSAPI* api = call.api;
    const std::shared_ptr<const Output> output = clip->outputs.find(call.n);
    NewFrame frame(api->newVideoFrame(&format, clip->format.width, clip->format.height, nullptr, call.core), {api});
    VSMap* properties = api->getFramePropertiesRW(frame.get());
    api->copyMap(output->properties.get(), properties);
    api->mapSetInt(properties, "AvdenoiseSceneStart", output->info.starts_scene, maReplace);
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
const VSFrame* VS_CC get_frame(int n, int reason, void* instance, void**, VSFrameContext* context, VSCore* core,
                               const VSAPI* api) noexcept {
  if (reason == arError) return nullptr;  // VapourSynth passes the message on.
  try {
    Step& step = *static_cast<Step*>(instance);
    const Call call{n, context, core, api};
    return (reason == arInitial ? step.start(call) : step.resume(call)).release();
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

  /// Tickets are never cached: VapourSynth cannot see the memory that they hold.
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
