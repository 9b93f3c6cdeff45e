#include "qnag/base/files.h"

#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/text.h"

namespace qnag {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string last_system_error() { return std::generic_category().message(errno); }

// Turns "\r\n" and "\r" into "\n" in place. `after_return` carries a "\r" over to the next piece.
void unify_line_ends(std::string& text, bool& after_return) {
  if (!after_return && text.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (const char c : text) {
    if (!(std::exchange(after_return, c == '\r') && c == '\n')) text[kept++] = c == '\r' ? '\n' : c;
  }
  text.resize(kept);
}

// No encoding would help with these, so they are told by their first bytes.
void refuse_binary_formats(std::string_view bytes, const std::filesystem::path& path) {
  constexpr std::string_view kUnpack = "unpack it first";
  constexpr std::string_view kSave = "save it as CSV or plain text";
  struct Format {
    std::string_view signature;
    std::string_view name;
    std::string_view advice;
  };
  constexpr auto kFormats = std::to_array<Format>({
      {"PK\x03\x04", "a workbook (xlsx or ods) or a zip archive",
       "save the sheet as CSV, or unpack the archive"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook (xls)", "save the sheet as CSV"},
      {"\x1F\x8B", "compressed with gzip", kUnpack},
      {"BZh91AY", "compressed with bzip2", kUnpack},
      {"\xFD\x37zXZ", "compressed with xz", kUnpack},
      {"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpack},
      {"7z\xBC\xAF", "a 7-Zip archive", kUnpack},
      {"PAR1\x15", "a Parquet file", kSave},
      {"\x93NUMPY", "a NumPy array file", kSave},
  });
  for (const auto& [signature, name, advice] : kFormats) {
    if (bytes.starts_with(signature)) reject("{}: this is {}, not text; {}", path.string(), name, advice);
  }
}

}  // namespace

void stream_text(const std::filesystem::path& path, const std::string& encoding, std::string_view advice,
                 const std::function<void(std::string_view)>& consume) {
  constexpr std::size_t kPiece = 1 << 16;
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) reject("{}: cannot be read: {}", path.string(), last_system_error());
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) reject("{} is not a known encoding", quote(encoding));
  const std::unique_ptr<void, decltype(&iconv_close)> decoder(opened, iconv_close);

  std::string bytes;  // begins with the part of a character that the last piece cut off
  std::string text;
  std::ptrdiff_t line = 1;
  bool after_return = false;
  for (bool first = true, last = false; !last; first = false) {
    const std::size_t carried = bytes.size();
    bytes.resize(carried + kPiece);
    bytes.resize(carried + std::fread(&bytes[carried], 1, kPiece, file.get()));
    if (std::ferror(file.get()) != 0) reject("{}: cannot be read: {}", path.string(), last_system_error());
    last = std::feof(file.get()) != 0;
    if (first) refuse_binary_formats(bytes, path);

    text.resize(4 * bytes.size());
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv(decoder.get(), &in, &in_left, &out, &out_left);
    const bool undecodable = in_left > 0 && (errno != EINVAL || last);
    bytes.erase(0, bytes.size() - in_left);
    text.resize(text.size() - out_left);

    if (first && text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    unify_line_ends(text, after_return);
    const auto nul = std::ranges::find(text, '\0');
    line += std::count(text.begin(), nul, '\n');
    if (undecodable || nul != text.end())
      reject("{}:{}: this is not {} text; {}", path.string(), line, encoding, advice);
    consume(text);
    abandon_if_overdue();
  }
}

std::string read_text(const std::filesystem::path& path) {
  constexpr std::uintmax_t kMaxBytes = 1U << 30U;
  const auto check = [&](std::uintmax_t size) {
    if (size > kMaxBytes) reject("{}: the file is larger than the limit of 1 GiB", path.string());
  };
  if (std::error_code ignored; is_regular_file(path, ignored)) check(file_size(path));
  std::string text;
  stream_text(path, "UTF-8", "save the file as UTF-8", [&](std::string_view piece) {
    check(text.size() + piece.size());
    text += piece;
  });
  return text;
}

void write_atomically(const std::filesystem::path& path, std::string_view content, bool durable) {
  const std::string partial = fmt::format("{}.{}.partial", path.string(), getpid());
  const File file(std::fopen(partial.c_str(), "wb"));
  if (file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fflush(file.get()) == 0 && (!durable || fsync(fileno(file.get())) == 0) &&
      std::rename(partial.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = last_system_error();
  std::remove(partial.c_str());
  throw Error(fmt::format("{}: cannot be written: {}", path.string(), cause));
}

}  // namespace qnag
