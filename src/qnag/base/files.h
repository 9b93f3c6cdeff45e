#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace qnag {

/// Streams a text file to `consume` as pieces of valid UTF-8, with no byte-order mark and with every line
/// end made "\n". `encoding` is any name that iconv knows; `advice` ends the message about undecodable bytes.
void stream_text(const std::filesystem::path& path, const std::string& encoding, std::string_view advice,
                 const std::function<void(std::string_view)>& consume);

/// A whole UTF-8 file, as `stream_text` gives it. A file above 1 GiB is refused.
std::string read_text(const std::filesystem::path& path);

/// Replaces `path` in one step: a reader, or a crash, sees the old file or the new one and never a part.
/// Only a `durable` file is sure to outlast a power cut, at the price of waiting for the disk.
void write_atomically(const std::filesystem::path& path, std::string_view content, bool durable = true);

}  // namespace qnag
