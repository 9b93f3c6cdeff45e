#pragma once

namespace qnag::bench {

/// Vector multiply-adds that one core does in a second, at its best.
double multiply_adds_a_second();

/// Bytes that one core reads and writes in a second, updating an array far larger than the caches.
double memory_bytes_a_second();

}  // namespace qnag::bench
