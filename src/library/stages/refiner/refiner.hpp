#pragma once

#include "src/library/stages/filter/filter.hpp"
#include "src/library/stages/refiner/pairing.hpp"

namespace avdenoise {

/// A convolutional network that corrects the whole of another filter's frame, by the frames round it too. `place`
/// counts the refiners before it.
std::unique_ptr<Filter> make_refiner(const StageContext& context, const Analysis& analysis, const Pairing& pairs,
                                     int place);

}  // namespace avdenoise
