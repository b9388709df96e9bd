#include "src/library/chain/chain.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <typeinfo>

namespace avdenoise {
namespace {

std::string class_name(const Stage& stage) {
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(typeid(stage).name(), nullptr, nullptr, nullptr), std::free);
  if (full == nullptr) throw std::bad_alloc();
  const std::string name = full.get();
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

void Chain::schedule(std::unique_ptr<Stage> stage) {
  const Needs needs = stage->needs();
  Entry entry{.stage = std::move(stage), .needs = needs};
  entry.name = class_name(*entry.stage);
  for (const Read& read : needs.reads) {
    const auto is_source = [&](const Entry& earlier) { return earlier.stage.get() == read.source; };
    const Entry input{};
    const Entry& source = read.source == nullptr ? input : *std::find_if(entries_.begin(), entries_.end(), is_source);
    entry.lag = greater(entry.lag, source.lag + read.after);
    entry.reach_before = greater(entry.reach_before, source.reach_before + read.before);
    entry.reach_after = greater(entry.reach_after, source.reach_after + read.after);
  }
  entry.lag += needs.latency;
  entry.reach_before += needs.recall;
  entries_.push_back(std::move(entry));
}

int Chain::last_use(const Entry& source) const {
  // The host waits for nothing before the first output, so no slot may be used twice until then.
  int last = lookahead();
  for (const Entry& reader : entries_) {
    const int wait = reader.needs.writes_in_order ? 0 : reader.needs.awaited_within.value_or(lookahead());
    const int finished = lesser(reader.lag + wait, lookahead());
    for (const Read& read : reader.needs.reads) {
      if (read.source == source.stage.get()) last = greater(last, finished + read.before);
    }
  }
  return last;
}

void Chain::lay_out(Arenas& arenas, int in_flight) {
  for (const Entry& entry : entries_) {
    // No fence guards a slot against its next writer. It is kept until the host has seen the output of the step of its
    // last use.
    const int kept = last_use(entry) - entry.lag + 1;
    entry.stage->lay_out(arenas, context_.setup.ring_size(kept + (entry.needs.writes_in_order ? 0 : in_flight)));
  }
}

void Chain::start(const Bases* bases, const NoiseNetwork* estimator) {
  context_.bases = bases;
  context_.estimator = estimator;
  for (const Entry& entry : entries_) entry.stage->start();
}

void Chain::reset(std::int64_t first) {
  context_.first = context_.end = first;
  for (const Entry& entry : entries_) entry.stage->reset();
}

void Chain::step(std::int64_t number, std::int64_t end, Half half) {
  context_.end = end;
  for (const Entry& entry : entries_) {
    const std::int64_t frame = number - entry.lag;
    if (half != Half::both && half != (entry.lag == 0 ? Half::first : Half::second)) continue;
    if (frame < context_.first || frame >= end) continue;
    context_.backend.begin_range(entry.name.c_str());
    entry.stage->process(frame);
    context_.backend.end_range();
  }
}

}  // namespace avdenoise
