// A Fortran namelist, and then a line for each integral: its value and four orbitals, which count from 1.
// Zeros in the last two places mark a one-electron integral, in the last three an orbital's energy, and in
// all the constant.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <optional>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/problems/molecule.h"

namespace qnag {
namespace {

// An equals sign and a slash are words of their own.
std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view kSpaces = " \t\r,";
  std::vector<std::string_view> words;
  for (std::size_t first = line.find_first_not_of(kSpaces); first < line.size();) {
    const std::size_t end = std::max(first + 1, line.find_first_of(" \t\r,=/", first));
    words.push_back(line.substr(first, end - first));
    first = line.find_first_not_of(kSpaces, std::min(end, line.size()));
  }
  return words;
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& source) : rest_(text), source_(source) {}

  Molecule read() {
    read_header();
    for (const char* const key : {"uhf", "iuhf", "trel"}) {
      const auto entry = header_.find(key);
      if (entry == header_.end() || entry->second.value.find_first_of("t123456789") == std::string::npos)
        continue;
      line_ = entry->second.line;
      fail("the orbitals are unrestricted or complex, but qnag reads those of RHF and ROHF");
    }
    const int header_end = line_;
    const int orbitals = whole_number("norb", 1, kMostOrbitals);
    const int electrons = whole_number("nelec", 0, 2 * orbitals);
    const int spin = header_.contains("ms2") ? whole_number("ms2", -electrons, electrons) : electrons % 2;
    if ((electrons + spin) % 2 != 0 || electrons + std::abs(spin) > 2 * orbitals)
      fail(fmt::format("MS2={} is impossible for {} electrons in {}", spin, electrons,
                       counted(orbitals, "orbital")));
    line_ = header_end;
    Integrals integrals(orbitals);
    while (next_line()) read_integral(integrals);
    if (!has_constant_ || !has_one_electron_) {
      fail(fmt::format(
          "the file ends with no {}, so it seems to be cut short",
          has_one_electron_ ? "constant energy, whose four orbitals are 0" : "one-electron integral"));
    }
    return {integrals, electrons, spin};
  }

 private:
  struct Entry {
    std::string value;  // the first, for a list
    int line = 0;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    reject("{}:{}: {}", source_, std::max(line_, 1), cause);
  }

  // Blank ones are passed over.
  bool next_line() {
    for (words_.clear(); words_.empty() && !rest_.empty(); ++line_) {
      const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      words_ = words_of(trim(rest_.substr(0, end)));
      rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
    return !words_.empty();
  }

  void read_header() {
    if (!is_fcidump(rest_)) fail("an FCIDUMP begins with &FCI");
    std::string before;
    std::string key;  // whose value comes next
    while (next_line()) {
      for (const std::string_view written : words_) {
        const std::string word = fold_case(written);
        if (word == "/" || word == "&end" || word == "$end" || word == "&" || word == "$") return;
        if (!key.empty()) header_[std::exchange(key, "")] = {word, line_};
        if (word == "=") key = before;
        before = word;
      }
    }
    fail("the header has no end, which is &END or /");
  }

  int whole_number(const std::string& key, int least, int most) {
    std::string name = key;
    std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
    const auto entry = header_.find(key);
    if (entry == header_.end()) fail(fmt::format("the header has no {}", name));
    line_ = entry->second.line;
    return whole_number(entry->second.value, name, least, most);
  }

  int whole_number(std::string_view word, std::string_view what, int least, int most) const {
    const double number = parse_number(word).value_or(NAN);
    if (!(number >= least && number <= most && number == std::floor(number)))
      fail(fmt::format("{} is {}, but must be a whole number from {} to {}", what, quote(word), least, most));
    return static_cast<int>(number);
  }

  void read_integral(Integrals& integrals) {
    if (words_.size() != 5)
      fail(fmt::format("an integral is a value and four orbitals, but this line has {}",
                       counted(words_.size(), "word")));
    std::string written(words_[0]);
    std::ranges::replace_if(written, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    const std::optional<double> value = parse_number(written);
    if (!value || std::abs(*value) > 1e12)
      fail(fmt::format("the value {} is not a number of hartrees", quote(words_[0])));
    const auto orbital = [&](int place) {
      return whole_number(words_[place], "an orbital", 0, integrals.orbitals()) - 1;
    };
    const auto [p, q, r, s] = std::array{orbital(1), orbital(2), orbital(3), orbital(4)};
    const auto set = [&](double& integral) {
      if (integral != 0 && std::abs(integral - *value) > 1e-6)
        fail(fmt::format("this integral equals an earlier one by symmetry, but that was {}", integral));
      integral = *value;
    };
    if (std::min({p, q, r, s}) >= 0) {
      set(integrals.two(p, q, r, s));
    } else if (std::max(r, s) >= 0 || (p < 0 && q >= 0)) {
      fail("an orbital of 0 may be followed only by others of 0, and never stands in the last place alone");
    } else if (q >= 0) {
      set(integrals.one(p, q));
      has_one_electron_ = true;
    } else if (p < 0) {
      set(integrals.core);
      has_constant_ = true;
    }
  }

  std::string_view rest_;
  const std::string& source_;
  int line_ = 0;
  std::vector<std::string_view> words_;
  std::map<std::string, Entry> header_;
  bool has_one_electron_ = false;
  bool has_constant_ = false;
};

}  // namespace

bool is_fcidump(std::string_view text) {
  const std::string_view start = trim(text).substr(0, 4);
  return std::ranges::equal(start.substr(start.starts_with('&') || start.starts_with('$') ? 1 : 0),
                            std::string_view("fci"),
                            [](char own, char wanted) { return (own | ' ') == wanted; });
}

Molecule parse_fcidump(std::string_view text, const std::string& source) {
  return Reader(text, source).read();
}

std::string print_fcidump(const Molecule& molecule) {
  const Integrals& integrals = molecule.integrals();
  std::string text = fmt::format("&FCI NORB={},NELEC={},MS2={},\n&END\n", molecule.orbitals(),
                                 molecule.electrons(), molecule.spin());
  integrals.for_each_two([&](int p, int q, int r, int s) {
    if (const double value = integrals.two(p, q, r, s); value != 0)
      text += fmt::format("{} {} {} {} {}\n", value, p + 1, q + 1, r + 1, s + 1);
  });
  for (int p = 0; p < molecule.orbitals(); ++p) {
    for (int q = 0; q <= p; ++q) text += fmt::format("{} {} {} 0 0\n", integrals.one(p, q), p + 1, q + 1);
  }
  return text + fmt::format("{} 0 0 0 0\n", integrals.core);
}

}  // namespace qnag
