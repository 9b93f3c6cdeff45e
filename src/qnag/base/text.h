#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qnag {

/// Without outer white space, no-break spaces included.
std::string_view trim(std::string_view text);

/// Lower case, and full-width or raised letters as plain ones, for comparing.
std::string fold_case(std::string_view text);

/// Each accent joined to its letter (NFC), so that text that looks the same is the same.
std::string composed(std::string_view text);

/// The trimmed pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Reads the number at the start of `text`, as `std::from_chars` does, and removes it. Nothing if there is
/// none.
std::optional<double> take_number(std::string_view& text);

/// The whole of `text` as a finite number, or nothing.
std::optional<double> parse_number(std::string_view text);

/// A user's text as a message shows it: quoted, shortened, and with control characters masked.
std::string quote(std::string_view text);

/// "'a', 'b' and 5 more".
std::string quote_list(const std::vector<std::string>& items, std::size_t most = 8);

/// Quoted where a shell would otherwise act on it.
std::string shell_word(std::string_view word);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

/// `text` with control characters masked, so that printing it cannot drive a terminal.
std::string printable(std::string_view text);

/// Whether this one character is a letter in any script, or a numeral that is made of letters.
bool is_letter(std::string_view character);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_utf8_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace qnag
