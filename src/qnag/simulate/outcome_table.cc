#include "qnag/simulate/outcome_table.h"

#include <algorithm>
#include <numeric>

namespace qnag {

OutcomeTable::OutcomeTable(const std::vector<BitRegister>& registers) {
  for (const BitRegister& part : registers) bits_ += register_sizes_.emplace_back(part.size);
  words_ = std::max(1, (bits_ + kWordBits - 1) / kWordBits);
}

void OutcomeTable::add(std::span<const Mask> outcome, std::uint64_t count) {
  constexpr std::size_t kSpareWords = 1 << 21;
  for (const Mask word : outcome) rows_.push_back(word);
  rows_.push_back(count);
  if (rows_.size() > 2 * sorted_size_ + kSpareWords) sort();  // so memory follows the distinct outcomes
}

// A radix sort, from the lowest digit up.
void OutcomeTable::sort() {
  const std::size_t stride = words_ + 1;
  const int digit_bits = size() > 4096 ? 11 : 8;
  std::vector<Mask> moved(rows_.size());
  std::vector<std::size_t> places(bit(digit_bits));
  for (std::size_t word = 0; word < words_; ++word) {
    const int end = std::min(kWordBits, bits_ - static_cast<int>(word) * kWordBits);
    for (int shift = 0; shift < end; shift += digit_bits) {
      const auto digit = [&](std::size_t at) { return rows_[at + word] >> shift & low_bits(digit_bits); };
      std::ranges::fill(places, 0);
      for (std::size_t at = 0; at < rows_.size(); at += stride) places[digit(at)] += stride;
      std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
      for (std::size_t at = 0; at < rows_.size(); at += stride) {
        std::size_t& place = places[digit(at)];
        for (std::size_t i = 0; i < stride; ++i) moved[place + i] = rows_[at + i];
        place += stride;
      }
      rows_.swap(moved);
    }
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < rows_.size(); at += stride) {
    bool repeats = kept > 0;
    for (std::size_t i = 0; repeats && i < words_; ++i) repeats = rows_[at + i] == rows_[kept - stride + i];
    if (repeats) {
      rows_[kept - 1] += rows_[at + words_];
    } else {
      for (std::size_t i = 0; i < stride; ++i) rows_[kept++] = rows_[at + i];
    }
  }
  rows_.resize(sorted_size_ = kept);
}

void OutcomeTable::write_key(std::size_t row, std::string& key) const {
  key.resize(bits_ + std::max<std::size_t>(register_sizes_.size(), 1) - 1);
  const Mask* const outcome = &rows_[row * (words_ + 1)];
  char* letter = key.data() + key.size();
  unsigned place = 0;
  for (const int& size : register_sizes_) {
    if (&size != register_sizes_.data()) *--letter = ' ';
    for (const unsigned end = place + size; place < end; ++place)
      *--letter = static_cast<char>('0' + (outcome[place / kWordBits] >> place % kWordBits & 1U));
  }
}

std::map<std::string, std::uint64_t> OutcomeTable::by_key() const {
  std::map<std::string, std::uint64_t> counts;
  std::string key;
  for (std::size_t row = 0; row < size(); ++row) {
    write_key(row, key);
    counts.emplace_hint(counts.end(), key, count(row));
  }
  return counts;
}

}  // namespace qnag
