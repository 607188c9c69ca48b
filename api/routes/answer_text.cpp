#include "api/routes/answer_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "api/fields/clock.hpp"
#include "api/fields/json.hpp"
#include "api/fields/number.hpp"

namespace precedent {
namespace {

void append_json_text(std::string& out, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    ((out += '"') += text) += '"';
  } else {
    out += to_text(Json(text));
  }
}

void append_json_ticks(std::string& out, int64_t ticks) {
  append_ten_thousandths(out, ticks);
  while (out.back() == '0' && out[out.size() - 2] != '.') out.pop_back();
}

void append_citations(std::string& out, const std::vector<Citation>& citations,
                      const std::vector<std::optional<Brief>>& briefs) {
  for (size_t i = 0; i < citations.size(); ++i) {
    if (i > 0) out += ',';
    append_citation(out, citations[i], briefs[i]);
  }
}

}  // namespace

void append_citation(std::string& out, const Citation& citation, const std::optional<Brief>& brief) {
  if (!brief) {
    out += R"({"erased":true})";
    return;
  }
  append_json_text(out += R"({"id":)", brief->id);
  append_json_ticks(out += R"(,"similarity":)", ten_thousandths(citation.similarity));
  append_iso(out += R"(,"time":")", Moment{citation.time_ms});
  append_json_ticks(out += R"(","amount":)", brief->amount.ticks);
  out += '}';
}

void append_answer(std::string& out, const Record& record, const Cited& cited) {
  const Answer& answer = record.answer;
  append_json_text(out += R"({"id":)", record.charge.id);
  append_json_ticks(out += R"(,"score":)", ten_thousandths(answer.score));
  append_json_text(out += R"(,"decision":)", name_of(answer.decision));
  out += R"(,"similarity":)";
  if (answer.baseline == Baseline::kNone) {
    out += "null";
  } else {
    append_json_ticks(out, ten_thousandths(answer.similarity));
  }
  append_json_text(out += R"(,"baseline":)", name_of(answer.baseline));
  out += R"(,"reasons":[)";
  for (const std::string& reason : answer.reasons) {
    if (out.back() != '[') out += ',';
    append_json_text(out, reason);
  }
  append_citations(out += R"(],"precedents":[)", answer.precedents, cited.precedents);
  append_citations(out += R"(],"similar_frauds":[)", answer.similar_frauds, cited.similar_frauds);
  append_json_text(out += R"(],"model":)", answer.model);
  if (!answer.rule.empty()) append_json_text(out += R"(,"rule":)", answer.rule);
  out += '}';
}

}  // namespace precedent
