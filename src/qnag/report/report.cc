#include "qnag/report/report.h"

#include <map>
#include <string_view>

namespace qnag {

namespace embedded {
std::string_view plotly_js();
std::string_view page_html();
std::string_view page_css();
std::string_view page_js();
std::string_view history_js();
std::string_view landscape_js();
std::string_view model_js();
std::string_view decisions_js();
std::string_view circuit_js();
}  // namespace embedded

namespace {

std::string replace_each(std::string_view text, const std::map<char, std::string_view>& replacements) {
  std::string result;
  for (const char c : text) {
    const auto found = replacements.find(c);
    result += found == replacements.end() ? std::string_view(&c, 1) : found->second;
  }
  return result;
}

std::string html_text(const Json& text) {
  return replace_each(text.get<std::string>(), {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}});
}

}  // namespace

std::string render_report(const Json& data) {
  using namespace embedded;
  std::string scripts;
  for (const std::string_view script :
       {page_js(), history_js(), landscape_js(), model_js(), decisions_js(), circuit_js()})
    scripts += script;
  const std::string title = html_text(data.at("title"));
  const std::string finding = html_text(data.at("finding"));
  const std::string command = html_text(data.at("command"));
  const std::string json =
      replace_each(to_text(data), {{'<', "\\u003c"}});  // so that no text can end the script
  const std::map<std::string_view, std::string_view> fields = {
      {"title", title},      {"finding", finding},    {"command", command}, {"data", json},
      {"style", page_css()}, {"plotly", plotly_js()}, {"scripts", scripts}};
  // One pass over the template: what is put in is never searched for more fields.
  std::string page;
  page.reserve(plotly_js().size() + json.size() + (1U << 16U));
  std::string_view rest = page_html();
  for (std::size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const std::size_t close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(fields.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  page += rest;
  return page;
}

}  // namespace qnag
