// JAX calls a circuit through XLA's foreign function interface, on XLA's own threads and without Python.
// These are the leading fields of that interface's structures, whose layout is stable, so building needs no
// JAX.

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "function.h"
#include "qnag/base/error.h"

namespace qnag::python {
namespace {

namespace xla {

struct Extension {
  std::size_t size;
  int type;
  Extension* next;
};
constexpr int kMetadataExtension = 1;

struct Header {
  std::size_t size;
  Extension* extension;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

struct MetadataQuery {
  Extension extension;
  Metadata* metadata;
};

struct NewError {
  Header header;
  const char* message;
  int code;
};
constexpr int kInvalidArgument = 3;

struct Api {
  Header header;
  Version version;
  const void* internal;
  void* (*create_error)(NewError*);
};

struct Buffer {
  Header header;
  int type;
  void* data;
  std::int64_t rank;
  const std::int64_t* dimensions;

  [[nodiscard]] std::size_t count() const {
    return std::accumulate(dimensions, dimensions + rank, std::int64_t{1}, std::multiplies());
  }
};
constexpr int kFloat64 = 12;  // the only other that qnag passes is float32

struct Buffers {
  Header header;
  std::int64_t count;
  const int* types;
  const Buffer* const* items;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Scalar {
  int type;
  const std::int64_t* value;
};

struct Attributes {
  Header header;
  std::int64_t count;
  const int* types;
  const Text* const* names;
  const void* const* items;  ///< sorted by name
};

struct CallFrame {
  Header header;
  const Api* api;
  void* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace xla

class Registry {
 public:
  std::int64_t add(const std::shared_ptr<CircuitFunction>& function) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(functions_, [](const auto& entry) { return entry.second.expired(); });
    functions_[++last_] = function;
    return last_;
  }

  std::shared_ptr<CircuitFunction> find(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<CircuitFunction> function = functions_[number].lock();
    if (!function) reject("this program's circuit is not in this process, so it must be traced again");
    return function;
  }

 private:
  std::mutex mutex_;
  std::map<std::int64_t, std::weak_ptr<CircuitFunction>> functions_;
  // Each process starts elsewhere, so that a program from another cannot find a wrong circuit here.
  std::int64_t last_ = static_cast<std::int64_t>(std::random_device()()) << 30;
};

Registry& registry() {
  static auto* const kept = new Registry;  // XLA's threads may outlive static objects
  return *kept;
}

std::span<const double> read(const xla::Buffer& buffer, Vector& widened) {
  if (buffer.type == xla::kFloat64) return {static_cast<const double*>(buffer.data), buffer.count()};
  const auto* const singles = static_cast<const float*>(buffer.data);
  widened.assign(singles, singles + buffer.count());
  return widened;
}

void write(const Vector& values, const xla::Buffer& buffer) {
  if (values.size() != buffer.count())
    reject("a result has room for {} values, not {}", buffer.count(), values.size());
  if (buffer.type == xla::kFloat64) {
    std::ranges::copy(values, static_cast<double*>(buffer.data));
  } else {
    std::ranges::copy(values, static_cast<float*>(buffer.data));
  }
}

// The attributes are `function`, `roles` and `rows`. A role is a digit for each operand: 1 if it differs by
// row, plus 2 if its gradient is wanted. The result is the values or, if cotangents follow the operands,
// those gradients.
void execute(const xla::CallFrame& frame) {
  const auto number = [&](int i) {
    return *static_cast<const xla::Scalar*>(frame.attributes.items[i])->value;
  };
  const auto& roles = *static_cast<const xla::Text*>(frame.attributes.items[1]);
  std::vector<Vector> widened(roles.size + 1);
  std::vector<Vector> gradients;
  gradients.reserve(roles.size);
  std::vector<CircuitFunction::Operand> operands(roles.size);
  for (std::size_t i = 0; i < roles.size; ++i) {
    const int role = roles.data[i] - '0';
    operands[i] = {read(*frame.arguments.items[i], widened[i]), (role & 1) != 0};
    if ((role & 2) != 0) operands[i].gradient = gradients.emplace_back(operands[i].values.size());
  }
  const std::shared_ptr<CircuitFunction> function = registry().find(number(0));
  if (gradients.empty()) return write(function->run(number(2), operands), *frame.results.items[0]);
  function->run(number(2), operands, read(*frame.arguments.items[roles.size], widened.back()));
  for (std::size_t i = 0; i < gradients.size(); ++i) write(gradients[i], *frame.results.items[i]);
}

void* handle(xla::CallFrame* frame) {
  if (xla::Extension* const extension = frame->header.extension;
      extension != nullptr && extension->type == xla::kMetadataExtension) {
    xla::Metadata& metadata = *reinterpret_cast<xla::MetadataQuery*>(extension)->metadata;
    metadata.version = {{sizeof(xla::Version), nullptr}, 0, 1};  // XLA refuses one that it no longer speaks
    metadata.traits = 0;
    return nullptr;
  }
  try {
    execute(*frame);
    return nullptr;
  } catch (const std::exception& error) {
    xla::NewError details{{sizeof(xla::NewError), nullptr}, error.what(), xla::kInvalidArgument};
    return frame->api->create_error(&details);
  }
}

}  // namespace

std::int64_t register_function(const std::shared_ptr<CircuitFunction>& function) {
  return registry().add(function);
}

void* xla_handler() { return reinterpret_cast<void*>(handle); }

}  // namespace qnag::python
