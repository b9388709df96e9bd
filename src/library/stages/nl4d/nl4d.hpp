#pragma once

#include "src/library/stages/filter/filter.hpp"

namespace avdenoise {

/// Collaborative filtering along motion.
std::unique_ptr<Filter> make_nl4d(const StageContext& context, const Analysis& analysis);

}  // namespace avdenoise
