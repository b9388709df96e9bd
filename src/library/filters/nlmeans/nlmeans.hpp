#pragma once

#include "src/library/filters/filter.hpp"

namespace avdenoise {

/// Non-local means along motion.
std::unique_ptr<Corrector> make_nlmeans(const Stream& stream, NoiseMeter& noise);

}  // namespace avdenoise
