#pragma once

// The record in which MP4 and Matroska keep HEVC's parameter sets (ISO/IEC 14496-15, 8.3.3).

#include <cstdint>
#include <span>
#include <vector>

namespace avdenoise::media {

/// Whether a stream's header is such a record, and not units with start codes.
bool is_hevc_record(std::span<const std::uint8_t> header);

/// The record's first unit of this type, and any others of the type after it. Empty if there is none.
std::span<const std::uint8_t> find_hevc_unit(std::span<const std::uint8_t> record, int type);

/// What a decoder needs of the record. x265 adds an SEI message that tells its machine's cores and features.
std::vector<std::uint8_t> without_sei(std::span<const std::uint8_t> record);

}  // namespace avdenoise::media
