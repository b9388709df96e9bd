#include "src/library/pipeline/chain.hpp"

#include <algorithm>

namespace avdenoise {

void Chain::schedule(std::unique_ptr<Stage> stage) {
  const Needs needs = stage->needs();
  Entry entry{.stage = std::move(stage), .writes_in_order = needs.writes_in_order};
  for (const Read& read : needs.reads) {
    const auto is_source = [&](const Entry& earlier) { return earlier.stage.get() == read.source; };
    Entry input;
    Entry& source = read.source == nullptr ? input : *std::find_if(entries_.begin(), entries_.end(), is_source);
    entry.lag = greater(entry.lag, source.lag + read.after);
    entry.reach_before = greater(entry.reach_before, source.reach_before + read.before);
    entry.reach_after = greater(entry.reach_after, source.reach_after + read.after);
    source.read_before = greater(source.read_before, read.before);
  }
  entry.lag += needs.latency;
  entry.reach_before += needs.recall;
  entries_.push_back(std::move(entry));
}

void Chain::lay_out(Arenas& arenas, int in_flight) {
  for (const Entry& entry : entries_) {
    // No fence guards a slot against its next writer. It is kept until the host has seen the last output that could
    // need it, by which time every reader on every queue is done.
    const int kept = lookahead() - entry.lag + entry.read_before + 1;
    entry.stage->lay_out(arenas, kept + (entry.writes_in_order ? 0 : in_flight));
  }
}

void Chain::start(const Bases* bases) {
  context_.bases = bases;
  for (const Entry& entry : entries_) entry.stage->start();
}

void Chain::reset(std::int64_t first) {
  context_.first = context_.end = first;
  for (const Entry& entry : entries_) entry.stage->reset();
}

void Chain::step(std::int64_t number, std::int64_t end) {
  context_.end = end;
  for (const Entry& entry : entries_) {
    const std::int64_t frame = number - entry.lag;
    if (frame >= context_.first && frame < end) entry.stage->process(frame);
  }
}

}  // namespace avdenoise
