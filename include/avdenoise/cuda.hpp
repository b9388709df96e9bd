#pragma once

#include <cuda_runtime_api.h>

#include "avdenoise/frame.hpp"

namespace avdenoise {

/// Marks a `FrameView` or `ConstFrameView` as device memory that is read or written in order on `stream`.
/// Calls that take such a view enqueue their copy on that stream and do not wait for it. `pull` still waits
/// until the frame has been filtered, to report its statistics.
template <class View>
View on_device(View view, cudaStream_t stream) {
  view.location = {.on_device = true, .stream = stream};
  return view;
}

}  // namespace avdenoise
