// A Fortran namelist, and then a line for each integral: its value and four orbitals, which count from 1.
// Zeros in the last two places mark a one-electron integral, in the last three an orbital's energy, and in
// all the constant.

#include "qnag/problems/molecule/fcidump.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/problems/molecule/symmetry.h"

namespace qnag {
namespace {

// An equals sign and a slash are words of their own. A comment begins with ! or #.
std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view kSpaces = " \t\r,()";
  line = line.substr(0, line.find_first_of("!#"));
  std::vector<std::string_view> words;
  for (std::size_t first = line.find_first_not_of(kSpaces); first < line.size();) {
    const std::size_t end = std::max(first + 1, line.find_first_of(" \t\r,()=/", first));
    words.push_back(line.substr(first, end - first));
    first = line.find_first_not_of(kSpaces, std::min(end, line.size()));
  }
  return words;
}

std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  return trim(line);
}

std::string in_capitals(std::string key) {
  std::ranges::transform(key, key.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  return key;
}

// Complex orbitals have (pq|rs) != (qp|rs), so a file that lists only the integrals that are not zero need
// show no conflict. But their exchange integral is (pq|qp), and (pq|pq) mostly vanishes, while a program with
// real orbitals writes (pq|pq).
class ExchangeForms {
 public:
  void note(int p, int q, int r, int s) {
    if (p == q || r == s) return;
    if (p == r && q == s) {
      straight_.insert(std::minmax(p, q));
    } else if (p == s && q == r) {
      crossed_.insert(std::minmax(p, q));
    } else {
      has_others_ = true;
    }
  }

  // With no other integral of two pairs, as for two orbitals, the file may well be a real one that was typed.
  [[nodiscard]] bool shows_complex_orbitals() const {
    return crossed_.size() > straight_.size() && std::ranges::includes(crossed_, straight_) &&
           (has_others_ || !straight_.empty());
  }

 private:
  std::set<std::pair<int, int>> straight_;
  std::set<std::pair<int, int>> crossed_;
  bool has_others_ = false;
};

// A molecule has both h_pp and (pp|pp) for every orbital, which a lattice model need not. If the orbital at
// one end is like a molecule's, so is the one at the other end of a whole file.
std::optional<int> unfinished_orbital(const Integrals& integrals) {
  const int last = integrals.orbitals() - 1;
  const auto is_whole = [&](int p) { return integrals.one(p, p) != 0 && integrals.two(p, p, p, p) != 0; };
  const auto is_absent = [&](int p) {
    for (int q = 0; q <= last; ++q) {
      if (integrals.one(p, q) != 0 || integrals.two(p, p, q, q) != 0) return false;
    }
    return true;
  };
  if (last == 0 || is_whole(0) == is_whole(last)) return std::nullopt;
  const int lacking = is_whole(0) ? last : 0;
  const bool has_long_range =
      is_whole(0) ? integrals.two(0, 0, 1, 1) != 0 : integrals.two(last, last, last - 1, last - 1) != 0;
  return has_long_range || is_absent(lacking) ? std::optional(lacking) : std::nullopt;
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& source) : rest_(text), source_(source) {}

  Fcidump read() {
    read_header();
    refuse_other_orbitals();
    const int header_end = line_;
    const int orbitals = whole_number("norb", 1, kMaxOrbitals);
    const int electrons = whole_number("nelec", 0, 2 * orbitals);
    const int spin = header_.contains("ms2") ? whole_number("ms2", -electrons, electrons) : electrons % 2;
    if ((electrons + spin) % 2 != 0 || electrons + std::abs(spin) > 2 * orbitals)
      fail(fmt::format("MS2={} is impossible for {} electrons in {}", spin, electrons,
                       counted(orbitals, "orbital")));
    line_ = header_end;
    Fcidump file{source_, Integrals(orbitals), in_first_orbitals(orbitals, electrons, spin)};
    while (next_line()) read_integral(file.integrals);
    require_whole(file);
    if (exchange_.shows_complex_orbitals()) {
      reject(
          "{}: the integrals have only fourfold symmetry, as those of complex orbitals or k-space do, but "
          "qnag needs real orbitals; it tells from exchange integrals that are listed as 'p q q p' and not "
          "as 'p q p q'",
          source_);
    }
    file.labels = whole_numbers("orbsym");
    if (header_.contains("isym")) file.state_label = whole_number("isym", -1000, 1000);
    file.state_line = line_;
    file.has_molpros_header = ends_with_slash_;
    if (header_.contains("qnagstart"))
      file.settled.emplace(file.integrals, whole_numbers("qnagstart"), is_set("qnaghf"));
    return file;
  }

 private:
  struct Entry {
    std::vector<std::string> values;
    int line = 0;
  };

  // Whether a key is true, or has a number that is not 0.
  [[nodiscard]] bool is_set(const std::string& key) const {
    const auto entry = header_.find(key);
    return entry != header_.end() && std::ranges::any_of(entry->second.values, [](const std::string& value) {
             return value.find_first_of("t123456789", value.find('*') + 1) != std::string::npos;
           });
  }

  void refuse_other_orbitals() {
    constexpr auto kKinds = std::to_array<std::pair<const char*, const char*>>(
        {{"uhf", "unrestricted orbitals"},
         {"iuhf", "unrestricted orbitals"},
         {"igeneral", "spin orbitals or integrals with no symmetry"},
         {"trel", "complex, relativistic spinors"},
         {"symlz", "complex orbitals with a definite Lz"},
         {"ksym", "the complex orbitals of a crystal"},
         {"itgeneral", "integrals that lack the usual symmetry"},
         {"st", "a transformed Hamiltonian that is not Hermitian"}});
    for (const auto& [key, kind] : kKinds) {
      if (!is_set(key)) continue;
      line_ = header_[key].line;
      fail(fmt::format(
          "{} marks {}, but qnag needs real orbitals that both spins share, as those of RHF and ROHF",
          in_capitals(key), kind));
    }
  }

  void require_whole(Fcidump& file) const {
    if (!has_one_electron_) fail("the file ends with no one-electron integral, so it seems to be cut short");
    if (ends_with_constant_) return;
    if (const std::optional<int> orbital = unfinished_orbital(file.integrals)) {
      fail(fmt::format(
          "the file ends before the integrals of orbital {} do, so it seems to be cut short; if it is "
          "whole, end it with its constant energy, such as '0.0 0 0 0 0'",
          *orbital + 1));
    }
    const bool is_molecule = file.integrals.one(0, 0) != 0 && file.integrals.two(0, 0, 0, 0) != 0;
    if (!has_constant_ && is_molecule)
      file.warnings.push_back(source_ +
                              " has no constant energy, so its energies lack any repulsion of the nuclei");
  }

  [[noreturn]] void fail(std::string_view cause) const {
    reject("{}:{}: {}", source_, std::max(line_, 1), cause);
  }

  // Blank ones are passed over.
  bool next_line() {
    for (words_.clear(); words_.empty() && !rest_.empty(); ++line_) words_ = words_of(take_line(rest_));
    return !words_.empty();
  }

  void read_header() {
    if (!is_fcidump(rest_)) fail("an FCIDUMP begins with &FCI");
    Entry unnamed;
    Entry* entry = &unnamed;  // each word is a value of the last key, until an equals sign makes it a key
    while (next_line()) {
      for (const std::string_view written : words_) {
        std::string word = fold_case(written);
        ends_with_slash_ = word == "/";
        if (word == "/" || word == "&end" || word == "$end" || word == "&" || word == "$") return;
        if (word != "=" || entry->values.empty()) {
          entry->values.push_back(std::move(word));
          continue;
        }
        const std::string key = entry->values.back();
        entry->values.pop_back();
        entry = &(header_[key] = {.line = line_});
      }
    }
    fail("the header has no end, which is &END or /");
  }

  int whole_number(const std::string& key, int least, int most) {
    const auto entry = header_.find(key);
    if (entry == header_.end() || entry->second.values.empty())
      fail(fmt::format("the header has no {}", in_capitals(key)));
    line_ = entry->second.line;
    return whole_number(entry->second.values[0], in_capitals(key), least, most);
  }

  // In a namelist, 3*1 is three ones. A list that is not one of numbers is empty.
  std::vector<int> whole_numbers(const std::string& key) {
    std::vector<int> numbers;
    for (const std::string& word : header_[key].values) {
      const std::vector<std::string_view> parts = split(word, '*');
      const double count = parts.size() == 2 ? parse_number(parts[0]).value_or(NAN) : 1;
      const double number = parse_number(parts.back()).value_or(NAN);
      if (!(count >= 1 && count <= kMaxOrbitals && std::abs(number) < 1e6)) return {};
      numbers.insert(numbers.end(), static_cast<std::size_t>(count), static_cast<int>(number));
    }
    return numbers;
  }

  int whole_number(std::string_view word, std::string_view what, int least, int most) const {
    const double number = parse_number(word).value_or(NAN);
    if (!(number >= least && number <= most && number == std::floor(number)))
      fail(fmt::format("{} is {}, but must be a whole number from {} to {}", what, quote(word), least, most));
    return static_cast<int>(number);
  }

  [[nodiscard]] double value_of(std::string_view word) const {
    std::string written(word);
    std::ranges::replace_if(written, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    const double value = parse_number(written).value_or(NAN);
    if (!(std::abs(value) <= 1e12))
      fail(fmt::format("the value {} is not a number of hartrees", quote(word)));
    return value;
  }

  void read_integral(Integrals& integrals) {
    if (words_.size() == 6 &&
        words_[1].find_first_of(".0eE") != std::string_view::npos) {  // an imaginary part
      if (std::abs(value_of(words_[1])) > 1e-10)
        fail("this integral is complex, but qnag needs real orbitals");
      words_.erase(words_.begin() + 1);
    }
    if (words_.size() != 5)
      fail(fmt::format("an integral is a value and four orbitals, but this line has {}",
                       counted(words_.size(), "word")));
    const double value = value_of(words_[0]);
    const auto orbital = [&](int place) {
      return whole_number(words_[place], "an orbital", 0, integrals.orbitals()) - 1;
    };
    const auto [p, q, r, s] = std::array{orbital(1), orbital(2), orbital(3), orbital(4)};
    const auto set = [&](double& integral) {
      if (integral != 0 && std::abs(integral - value) > 1e-6)
        fail(
            fmt::format("with real orbitals that both spins share, this integral would equal an earlier one "
                        "by symmetry, but that was {}",
                        integral));
      integral = value;
    };
    ends_with_constant_ = std::max({p, q, r, s}) < 0;
    if (std::min({p, q, r, s}) >= 0) {
      set(integrals.two(p, q, r, s));
      if (std::abs(value) > 1e-6) exchange_.note(p, q, r, s);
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
  bool ends_with_slash_ = false;  // the header
  bool has_constant_ = false;
  bool ends_with_constant_ = false;
  ExchangeForms exchange_;
};

}  // namespace

bool is_fcidump(std::string_view text) {
  std::string_view start;
  while (!text.empty() && (start.empty() || start[0] == '!' || start[0] == '#'))
    start = take_line(text).substr(0, 4);
  return std::ranges::equal(start.substr(start.starts_with('&') || start.starts_with('$') ? 1 : 0),
                            std::string_view("fci"),
                            [](char own, char wanted) { return (own | ' ') == wanted; });
}

Fcidump parse_fcidump(std::string_view text, const std::string& source) {
  return Reader(text, source).read();
}

// Molpro's labels run from 1 to 8. PySCF writes ISYM=1 for any state, with its own labels from 0 or with
// Molpro's, and lists the orbitals by their energy and not by their labels.
Molecule Fcidump::molecule() {
  if (settled) return *settled;
  const Occupations best = best_determinant(integrals, in_file_order);
  std::vector<int> irreps = labels;
  for (int& irrep : irreps) --irrep;
  const bool has_labels = std::ssize(irreps) == integrals.orbitals() &&
                          std::ranges::all_of(irreps, [](int irrep) { return irrep >= 0 && irrep < 8; }) &&
                          has_symmetry_of(integrals, irreps);
  if (state_label <= 0 || (state_label == 1 && !has_labels)) return {integrals, best};
  if (!has_labels) {
    reject(
        "{}:{}: ISYM={} needs an ORBSYM with a label from 1 to 8 for each orbital, which the integrals bear "
        "out; remove ISYM to take the best determinant's symmetry",
        source, state_line, state_label);
  }
  const std::optional<Occupations> found =
      best_determinant_of_irrep(integrals, best, irreps, state_label - 1);
  if (state_label == 1 && found != best) {
    const bool is_meant = has_molpros_header || (std::ranges::is_sorted(labels) && best != in_file_order);
    warnings.push_back(fmt::format(
        "{}:{}: the best determinant does not have the symmetry ISYM=1, which is {}", source, state_line,
        is_meant
            ? "honoured; remove it to start from that one"
            : "passed over since PySCF writes it for any state; --occupations can choose another start"));
    if (!is_meant) return {integrals, best};
  }
  if (!found) {
    reject(
        "{}:{}: ISYM={} cannot be honoured, since qnag starts from one determinant, and finds none with {} "
        "unpaired electrons that has this symmetry; change MS2, or remove ISYM",
        source, state_line, state_label, std::ranges::count(best, 1));
  }
  return {integrals, *found};
}

std::string print_fcidump(const Molecule& molecule, bool with_start) {
  const Integrals& integrals = molecule.integrals();
  std::string text = fmt::format("&FCI NORB={},NELEC={},MS2={},\n", molecule.orbitals(), molecule.electrons(),
                                 molecule.spin());
  if (with_start)
    text += fmt::format("QNAGSTART={},QNAGHF={:d},\n", fmt::join(molecule.start(), ","),
                        molecule.is_hartree_fock());
  text += "&END\n";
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
