#pragma once

namespace avdenoise::media {

/// Fills any of descriptors 0 to 2 that is closed, so that no file gets its number and with it the log. Reading or
/// writing such a stream still fails. Call this before any file is opened.
void reserve_standard_streams();

}  // namespace avdenoise::media
