#include "qnag/stored/checkpoint.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <iterator>

#include "qnag/base/files.h"
#include "qnag/base/fingerprint.h"
#include "qnag/stored/migrations.h"

namespace qnag {
namespace {

// The file ends with the checksum of all that comes before this.
constexpr std::string_view kChecksumKey = ",\n\"checksum\": ";
std::string ending_for(std::string_view body) {
  return fmt::format("{}\"{}\"}}\n", kChecksumKey, Fingerprint().add(body).hex());
}

// Writes JSON directly, since a history can hold millions of numbers. Those that JSON lacks become text.
class Storer : public FieldVisitor {
 public:
  void operator()(const char* name, double& field) override { begin(name).number(field); }
  void operator()(const char* name, std::int64_t& field) override {
    begin(name).text_ += std::to_string(field);
  }
  void operator()(const char* name, std::string& field) override { begin(name).text_ += to_text(field); }
  void operator()(const char* name, Vector& field) override { begin(name).numbers(field); }
  void operator()(const char* name, std::vector<Vector>& field) override {
    begin(name).list(field, [this](const Vector& row) { numbers(row); });
  }
  [[nodiscard]] std::string finish() const { return text_ + "}"; }

 private:
  Storer& begin(const char* name) {
    text_ += fmt::format("{}\"{}\":", text_.empty() ? "{" : ",", name);
    return *this;
  }
  void number(double value) {
    const bool plain = std::isfinite(value) && !(value == 0 && std::signbit(value));
    fmt::format_to(std::back_inserter(text_), "{0}{1}{0}", plain ? "" : "\"", value);
  }
  void numbers(const Vector& values) {
    list(values, [this](double value) { number(value); });
  }
  template <class Items, class Write>
  void list(const Items& items, const Write& write) {
    text_ += '[';
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i > 0) text_ += ',';
      write(items[i]);
    }
    text_ += ']';
  }

  std::string text_;
};

class Restorer : public FieldVisitor {
 public:
  explicit Restorer(const std::string& stored) : fields_(Json::parse(stored)) {}

  [[nodiscard]] bool has(const char* name) const override { return fields_.contains(name); }

  void operator()(const char* name, double& field) override { field = number(fields_.at(name)); }
  void operator()(const char* name, std::int64_t& field) override { fields_.at(name).get_to(field); }
  void operator()(const char* name, std::string& field) override { fields_.at(name).get_to(field); }
  void operator()(const char* name, Vector& field) override { field = numbers(fields_.at(name)); }
  void operator()(const char* name, std::vector<Vector>& field) override {
    field.clear();
    for (const Json& row : fields_.at(name)) field.push_back(numbers(row));
  }

 private:
  static double number(const Json& json) {
    return json.is_string() ? std::strtod(json.get<std::string>().c_str(), nullptr) : json.get<double>();
  }
  static Vector numbers(const Json& json) {
    Vector values;
    for (const Json& item : json) values.push_back(number(item));
    return values;
  }

  Json fields_;
};

}  // namespace

std::string store_fields(const VisitFields& visit) {
  Storer storer;
  visit(storer);
  return storer.finish();
}

void restore_fields(const std::string& stored, const VisitFields& visit) {
  read_fields("the checkpoint", [&] {
    Restorer restorer(stored);
    visit(restorer);
  });
}

std::string checkpoint_text(const Checkpoint& checkpoint) {
  std::string text = fmt::format(
      "{{\"kind\": \"qnag checkpoint\", \"format\": {},\n\"settings\": {},\n\"fingerprint\": \"{}\", "
      "\"seconds\": {},\n\"choices\": {},\n\"runs\": {{",
      kStoredFormat, to_text(checkpoint.settings), checkpoint.fingerprint, checkpoint.seconds,
      to_text(checkpoint.choices));
  for (const auto& [number, fields] : checkpoint.runs)
    text.append(fmt::format("{}\n\"{}\": ", text.ends_with('{') ? "" : ",", number)).append(fields);
  text += '}';
  return text + ending_for(text);
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  Json stored = parse_json(text, path.string());
  require_format(stored, "checkpoint", path.string());
  const std::string_view body = std::string_view(text).substr(0, text.rfind(kChecksumKey));
  if (text.substr(body.size()) != ending_for(body))
    reject("{}: the file is damaged: its checksum does not match its content", path.string());
  return read_fields(path.string(), [&] {
    migrate_checkpoint(stored);
    Checkpoint checkpoint{stored.at("settings"), stored.at("fingerprint"), stored.at("seconds"),
                          stored.at("choices")};
    for (const auto& run : stored.at("runs").items())
      checkpoint.runs[std::stoul(run.key())] = to_text(run.value());
    return checkpoint;
  });
}

}  // namespace qnag
