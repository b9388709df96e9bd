#pragma once

#include "src/library/filters/filter.hpp"

namespace avdenoise {

/// Collaborative filtering along motion.
std::unique_ptr<Corrector> make_nl4d(const Stream& stream, NoiseMeter& noise);

}  // namespace avdenoise
