#include "qnag/table/layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/table/numbers.h"
#include "qnag/table/records.h"

namespace qnag {
namespace {

constexpr std::size_t kMaxTitleRows = 50;

struct Sample {
  char delimiter = ',';
  std::vector<Record> records;
  std::size_t width = 0;     // the commonest number of cells
  std::size_t agreeing = 0;  // records that have it
};

Sample split_with(char delimiter, std::string_view head) {
  Sample sample{delimiter};
  RecordParser parser(delimiter, [&](const Record& record) {
    if (record.used() > 0) sample.records.push_back(record);
  });
  parser.feed(head);
  parser.finish();
  std::map<std::size_t, std::size_t> counts;
  for (const Record& record : sample.records) {
    // Titles come first, so a later width wins a tie.
    if (const std::size_t count = ++counts[record.cells.size()]; count >= sample.agreeing) {
      sample.width = record.cells.size();
      sample.agreeing = count;
    }
  }
  return sample;
}

// The delimiter under which most rows agree. Commas come last, since they may be decimal marks.
Sample split_best(std::string_view head) {
  Sample best = split_with('\t', head);
  const auto score = [](const Sample& sample) { return sample.width > 1 ? sample.agreeing : 0; };
  for (const char delimiter : {';', ','}) {
    Sample sample = split_with(delimiter, head);
    if (score(sample) > score(best)) best = std::move(sample);
  }
  return best;
}

std::size_t filled(const Record& record) {
  return std::ranges::count_if(record.cells, [](const std::string& cell) { return !cell.empty(); });
}

// What the cells of a column are like, to tell whether one more belongs among them.
struct ColumnProfile {
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::map<std::string_view, std::size_t> counts;  // of the words

  [[nodiscard]] bool is_numeric() const { return numbers > 0 && numbers >= words; }
  [[nodiscard]] bool is_categorical() const { return !is_numeric() && 2 * counts.size() <= words; }
};

class HeaderFinder {
 public:
  HeaderFinder(const Sample& sample, const std::string& source)
      : sample_(sample), source_(source), profiles_(sample.width) {
    for (const Record& record : sample.records) {
      if (record.cells.size() != sample.width) continue;
      used_ = std::max(used_, record.used());
      for (std::size_t i = 0; i < sample.width; ++i) {
        const std::string& cell = record.cells[i];
        if (is_missing(cell)) continue;
        const bool number = read_number(cell).is_number();
        ++(number ? profiles_[i].numbers : profiles_[i].words);
        if (!number) ++profiles_[i].counts[cell];
      }
    }
  }

  // The header, or the first data row, is the first that fills about as many cells as the table is wide.
  [[nodiscard]] std::size_t skip_titles() const {
    const std::vector<Record>& records = sample_.records;
    const std::size_t limit = std::min(kMaxTitleRows, records.size() - 1);
    for (std::size_t i = 0; i < limit; ++i) {
      const Record& record = records[i];
      const Record& next = records[i + 1];
      const bool fits = record.used() <= sample_.width && record.cells.size() + 1 >= used_;
      const bool next_is_header =
          filled(next) + 1 >= used_ && filled(next) > 1 && votes(next).header > votes(next).data;
      if (filled(record) > 1 && 2 * filled(record) > used_ && (fits || !next_is_header) &&
          !(next_is_header && (filled(next) > filled(record) || next.line > record.line + 1))) {
        return i;
      }
      // A sparse row is still the table's own if it is whole and no header follows it.
      const bool whole = record.cells.size() == sample_.width;
      if (whole && used_ == 1 && !next_is_header) return i;
      if (whole && votes(record).data > 0 && votes(record).header == 0 && !header_follows(i)) return i;
      if (whole && used_ == 2 && record.cells[0].empty() && !next_is_header) return i;
    }
    return limit == kMaxTitleRows ? 0 : limit;
  }

  [[nodiscard]] bool is_header(const Record& record) const {
    if (numbers_the_columns(record)) return true;
    const auto [header, data, unseen, seen] = votes(record);
    if (header > 0) return header >= data || unseen > 0 || seen == 0;  // otherwise a typo in a first data row
    if (seen > unseen && (data > 0 || unseen == 0)) return false;
    if (data == 0 && (unseen > seen || seen == 0)) return true;
    if (data > 0 && unseen == 0) return false;
    if (data > 0 && seen == 0 && is_ordered(record)) return true;  // such as years or wavelengths
    reject("{}:{}: this row could be the header or data; say which with --header yes or --header no", source_,
           record.line);
  }

 private:
  struct Votes {
    std::size_t header = 0;  // words above numbers
    std::size_t data = 0;    // numbers above numbers
    std::size_t unseen = 0;  // words that a column of repeated words never repeats
    std::size_t seen = 0;
  };

  [[nodiscard]] Votes votes(const Record& record) const {
    Votes votes;
    for (std::size_t i = 0; i < std::min(record.cells.size(), sample_.width); ++i) {
      const std::string& cell = record.cells[i];
      if (is_missing(cell)) continue;
      if (profiles_[i].is_numeric()) {
        ++(read_number(cell).is_number() ? votes.data : votes.header);
      } else if (const auto found = profiles_[i].counts.find(cell);
                 found != profiles_[i].counts.end() && found->second > 1) {
        ++votes.seen;
      } else if (profiles_[i].is_categorical()) {
        ++votes.unseen;
      }
    }
    return votes;
  }

  [[nodiscard]] bool header_follows(std::size_t index) const {
    const auto later = std::span(sample_.records).subspan(index + 1);
    return std::ranges::any_of(later.first(std::min(later.size(), kMaxTitleRows)), [&](const Record& record) {
      return votes(record).header > votes(record).data && filled(record) > 1;
    });
  }

  // pandas names columns 0, 1, 2, ..., after an unnamed index.
  [[nodiscard]] bool numbers_the_columns(const Record& record) const {
    const std::size_t first = record.cells[0].empty() ? 1 : 0;
    std::size_t count = 0;
    while (first + count < record.used() && record.cells[first + count] == std::to_string(count)) ++count;
    return count >= 3 && first + count == record.used() && votes(record).data > 0 &&
           !std::ranges::all_of(sample_.records, [&](const Record& other) {
             return std::ranges::all_of(other.cells,
                                        [](const std::string& cell) { return cell.size() <= 1; });
           });
  }

  static bool is_ordered(const Record& record) {
    std::vector<double> numbers;
    for (const std::string& cell : record.cells) {
      if (const auto number = parse_number(cell)) numbers.push_back(*number);
    }
    const bool evenly_spaced =
        numbers.size() >= 2 && std::ranges::adjacent_find(numbers, [&](double a, double b) {
                                 return b - a != numbers[1] - numbers[0];
                               }) == numbers.end();
    return evenly_spaced && numbers[1] != numbers[0] && (numbers.size() > 2 || numbers[1] - numbers[0] == 1);
  }

  const Sample& sample_;
  const std::string& source_;
  std::vector<ColumnProfile> profiles_;
  std::size_t used_ = 0;
};

std::vector<std::string> names_of(const Record& header, const Sample& sample, const std::string& source) {
  std::vector<std::string> names(header.cells.begin(),
                                 header.cells.begin() + static_cast<std::ptrdiff_t>(header.used()));
  // R writes no cell above its row names.
  std::set<std::string_view> first_cells;
  const bool has_row_names = header.cells.size() + 1 == sample.width && sample.agreeing > 2 &&
                             std::ranges::all_of(sample.records,
                                                 [&](const Record& record) {
                                                   if (record.line <= header.line) return true;
                                                   const std::string& cell = record.cells[0];
                                                   return first_cells.insert(cell).second &&
                                                          cell.find_first_of(".,") == std::string::npos;
                                                 }) &&
                             sample.records.back().used() == sample.width;
  if (has_row_names) names.insert(names.begin(), "");
  if (names.size() < sample.width && header.cells.size() == sample.width) names.resize(sample.width);
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || seen.insert(name).second) continue;
    reject("{}:{}: two columns are named {}; give each its own name", source, header.line, quote(name));
  }
  return names;
}

}  // namespace

TableLayout find_layout(std::string_view head, const std::string& source, const CsvOptions& options) {
  const Sample sample = split_best(head);
  if (sample.records.empty()) reject("{}: the table is empty", source);
  if (sample.width > kMaxColumns)
    reject("{}: the table has {} columns; the limit is {}", source, sample.width, kMaxColumns);

  const HeaderFinder finder(sample, source);
  const auto titles = std::span(sample.records).first(std::min(sample.records.size(), kMaxTitleRows));
  const std::set<std::string_view> known(options.known_names.begin(), options.known_names.end());
  const auto known_cells = [&](const Record& record) {
    return std::ranges::count_if(record.cells, [&](const std::string& cell) { return known.contains(cell); });
  };
  const Record& likeliest = *std::ranges::max_element(titles, {}, known_cells);
  const bool named =
      options.header.value_or(true) && known_cells(likeliest) == std::ssize(known) && !known.empty();
  const Record& first = named ? likeliest : sample.records[finder.skip_titles()];

  TableLayout layout{.delimiter = sample.delimiter, .first_data_line = first.line};
  layout.has_header =
      named || (options.header ? *options.header : options.expects_header && finder.is_header(first));
  if (layout.has_header) {
    layout.names = names_of(first, sample, source);
    layout.least_cells = Record{layout.names}.used();
    ++layout.first_data_line;
  } else {
    for (std::size_t i = 1; i <= sample.width; ++i) layout.names.push_back(fmt::format("column{}", i));
    layout.least_cells = sample.width;
  }
  return layout;
}

}  // namespace qnag
