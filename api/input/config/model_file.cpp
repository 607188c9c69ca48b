#include "api/input/config/model_file.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/json.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/resources.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "store/disk/files.hpp"

namespace precedent {
namespace {

constexpr size_t kMaxKeys = 8192;

Json to_json(const std::vector<float>& values) {
  Json list = Json::array();
  for (const float value : values) list.push_back(shortest(value));
  return list;
}

Json to_json(const Curve& curve) {
  return {{"values", to_json(curve.values)},
          {"surprises", to_json(curve.surprises)},
          {"tail_slope", shortest(curve.tail_slope)}};
}

template <class T>
Json to_json(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// A leaf is [value]. A split is [value, signal, split, left child, whether a missing value goes left].
Json to_json(const Fusion& fusion, const SignalList& list) {
  const Trees::Shape& trees = fusion.trees.shape();
  Json nodes = Json::array();
  for (const Trees::Node& node : trees.nodes) {
    nodes.push_back(node.left == 0 ? Json::array({shortest(node.value)})
                                   : Json::array({shortest(node.value), list[node.signal].name, shortest(node.split),
                                                  node.left, node.missing_goes_left}));
  }
  Json required = Json::array();
  for (const Signal signal : fusion.required) required.push_back(info(signal).name);
  return {{"knows_new_cards", fusion.knows_new_cards},
          {"required", required},
          {"formula_weight", shortest(fusion.formula_weight)},
          {"portable", fusion.is_portable},
          {"scale", to_json(fusion.scale)},
          {"bias", shortest(trees.bias)},
          {"roots", trees.roots},
          {"nodes", nodes}};
}

// A value is [its cell, its charges].
Json columns_to_json(const Model& model) {
  Json columns = Json::array();
  for (size_t i = 0; i < model.values.size(); ++i) {
    const AttributeSpec& spec = model.list.columns()[i];
    Json& column = columns.emplace_back(
        Json{{"name", spec.name}, {"kind", AttributeSpec::kKindNames.at(static_cast<size_t>(spec.kind))}});
    if (const std::optional<ValueCounts>& counts = model.values[i])
      column.update({{"values", counts->common()}, {"others", counts->others()}});
  }
  return columns;
}

void require(bool sound, std::string_view part) {
  if (!sound) throw InputError(fmt::format("its {} is not sound", part));
}

double bounded(const Json& value, double least, double most, std::string_view part) {
  require(value.is_number() && value >= least && value <= most, part);
  return value;
}

template <class T>
std::vector<T> list_from(const Json& json, double least, double most, std::string_view part) {
  require(json.is_array(), part);
  std::vector<T> values;
  for (const Json& value : json) values.push_back(static_cast<T>(bounded(value, least, most, part)));
  return values;
}

Curve curve_from(const Json& json) {
  Curve curve{list_from<float>(json.at("values"), -1e18, 1e18, "curve"),
              list_from<float>(json.at("surprises"), 0, 1e3, "curve"),
              static_cast<float>(bounded(json.at("tail_slope"), 0, 1e9, "curve"))};
  require(curve.is_valid(), "curve");
  return curve;
}

Signal signal_from(const Json& json) {
  const std::optional<Signal> signal = signal_named(json.get<std::string>());
  require(signal.has_value(), "name for a signal");
  return signal.value_or(Signal{});
}

void read_columns(const Json& json, const Json& counted, Model& model) {
  constexpr size_t kMostColumns = 1024;
  require(json.size() <= kMostColumns && counted.size() <= kMaxCounters, "list of columns");
  std::vector<AttributeSpec> columns;
  for (const Json& column : json) {
    const auto& kinds = AttributeSpec::kKindNames;
    const auto kind = static_cast<AttributeSpec::Kind>(std::ranges::find(kinds, column.at("kind").get<std::string>()) -
                                                       kinds.begin());
    require(kind < AttributeSpec::Kind::kShown, "kind of column");
    columns.push_back({column.at("name"), kind});
    model.values.emplace_back();
    if (column.contains("values"))
      model.values.back().emplace(column.at("values").get<std::vector<ValueCounts::Counted>>(),
                                  column.at("others").get<uint64_t>());
  }
  std::vector<SignalList::Counted> counters;
  for (const Json& counter : counted)
    counters.push_back({counter.at("name"), counter.at("definition").get<uint64_t>()});
  model.list = SignalList(columns, std::move(counters));
}

Fusion fusion_from(const Json& json, const SignalList& list) {
  Trees::Shape trees;
  trees.bias = static_cast<float>(bounded(json.at("bias"), -1e3, 1e3, "tree"));
  trees.roots = list_from<uint32_t>(json.at("roots"), 0, 1e9, "tree");
  for (const Json& written : json.at("nodes")) {
    Trees::Node& node = trees.nodes.emplace_back();
    node.value = static_cast<float>(bounded(written.at(0), -1e6, 1e6, "tree"));
    if (written.size() == 1) continue;
    const std::optional<size_t> signal = list.find(written.at(1).get<std::string>());
    require(signal.has_value(), "name for a signal");
    node.signal = static_cast<uint32_t>(signal.value_or(0));
    node.split = static_cast<float>(bounded(written.at(2), -1e38, 1e38, "tree"));
    node.left = static_cast<uint32_t>(bounded(written.at(3), 1, 1e9, "tree"));
    node.missing_goes_left = written.at(4);
  }
  require(trees.is_valid(), "tree");
  // Format 1 does not say what its trees were fitted on.
  Fusion fusion{Trees(std::move(trees)), curve_from(json.at("scale")), json.value("knows_new_cards", false)};
  for (const Json& signal : json.value("required", Json::array())) fusion.required.push_back(signal_from(signal));
  fusion.formula_weight = static_cast<float>(bounded(json.value("formula_weight", Json(0)), 0, 100, "tree"));
  fusion.is_portable = json.value("portable", false);
  return fusion;
}

Population population_from(const Json& json) {
  Population::Histograms histograms;
  for (const auto& [category, written] : json.at("histograms").items()) {
    const std::vector<uint32_t> counts = list_from<uint32_t>(written, 0, UINT32_MAX, "population");
    require(counts.size() <= Population::kBins, "population");
    std::ranges::copy(counts, histograms[category].begin());
  }
  return {json.at("currency"), std::move(histograms)};
}

Parameters parameters_from(const Json& json) {
  Parameters parameters;
  size_t count = 0;
  each_parameter(parameters, [&]<class Number>(const char* name, Number& value) {
    value = static_cast<Number>(bounded(json.at(name), std::is_integral_v<Number> ? 1 : 1e-6, 1e11, name));
    ++count;
  });
  require(json.size() == count, "list of parameters");
  return parameters;
}

Model model_from(const Json& json) {
  const auto threshold = [&](const char* name) {
    const Json value = json.at("thresholds").value(name, Json());
    return value.is_null() ? std::nullopt : std::optional(bounded(value, 0, 1e9, "threshold"));
  };
  Model model;
  model.encoder = json.at("encoder");
  model.settings = json.at("settings");
  model.thresholds = {threshold("review"), threshold("decline"), json.at("thresholds").at("from_labels"),
                      threshold("new_card")};
  model.thresholds.extreme = threshold("extreme").value_or(model.thresholds.extreme);
  if (const Json& delay = json.at("label_delay_ms"); !delay.is_null()) {
    model.label_delay_ms = static_cast<int64_t>(bounded(delay, 0, 1e13, "label delay"));
  }
  model.similarity_only = json.at("similarity_only");
  if (json.contains("parameters")) model.parameters = parameters_from(json.at("parameters"));
  model.scale = curve_from(json.at("scale"));
  for (const Json& term : json.at("terms")) {
    model.terms.push_back(
        {signal_from(term.at("signal")), static_cast<float>(bounded(term.at("weight"), 0, 100, "term")),
         static_cast<float>(bounded(term.at("onset"), 0, 100, "term")),
         static_cast<float>(bounded(term.at("carried"), 0, 100, "term")), curve_from(term.at("curve"))});
  }
  for (const auto& [column, mean] : json.at("text_means").items())
    model.text_means[column] = list_from<float>(mean, -1e3, 1e3, "mean of a text");
  model.population = population_from(json.at("population"));
  read_columns(json.value("columns", Json::array()), json.value("counters", Json::array()), model);
  if (!json.at("fusion").is_null()) model.fusion = fusion_from(json.at("fusion"), model.list);
  return model;
}

}  // namespace

std::string model_to_json(const Model& model) {
  Json terms = Json::array();
  for (const Term& term : model.terms) {
    terms.push_back({{"signal", info(term.signal).name},
                     {"weight", shortest(term.weight)},
                     {"onset", shortest(term.onset)},
                     {"carried", shortest(term.carried)},
                     {"curve", to_json(term.curve)}});
  }
  Json histograms = Json::object();
  for (const auto& [category, counts] : model.population.histograms()) {
    std::vector<uint32_t> written(counts.begin(), counts.end());
    while (!written.empty() && written.back() == 0) written.pop_back();
    histograms[category] = written;
  }
  Json parameters = Json::object();
  each_parameter(model.parameters, [&]<class Number>(const char* name, Number value) {
    parameters[name] = std::is_same_v<Number, float> ? Json(shortest(static_cast<float>(value))) : Json(value);
  });
  Json means = Json::object();
  for (const auto& [column, mean] : model.text_means) means[column] = to_json(mean);
  Json counters = Json::array();
  for (const auto& [name, id] : model.counters_read()) counters.push_back({{"name", name}, {"definition", id}});
  const Thresholds& thresholds = model.thresholds;
  const Json json{
      {"precedent_model", kModelFormat},
      {"encoder", model.encoder},
      {"settings", model.settings},
      {"thresholds",
       {{"review", to_json(thresholds.review)},
        {"decline", to_json(thresholds.decline)},
        {"from_labels", thresholds.from_labels},
        {"new_card", to_json(thresholds.new_card)},
        {"extreme", thresholds.extreme}}},
      {"label_delay_ms", to_json(model.label_delay_ms)},
      {"similarity_only", model.similarity_only},
      {"parameters", parameters},
      {"scale", to_json(model.scale)},
      {"terms", terms},
      {"text_means", means},
      {"population", {{"currency", model.population.currency()}, {"histograms", histograms}}},
      {"columns", columns_to_json(model)},
      {"counters", counters},
      {"fusion", model.fusion ? to_json(*model.fusion, model.list) : Json()},
  };
  // A line for each part keeps the thresholds readable without giving every tree node five lines.
  std::string text;
  for (const auto& [key, value] : json.items())
    text += fmt::format("{}\n  \"{}\": {}", text.empty() ? "{" : ",", key, value.dump());
  return text + "\n}\n";
}

Model model_from_json(std::string_view text, const std::string& file) {
  try {
    const Json json = parse_json(text, kMaxKeys);
    if (!json.contains("precedent_model")) throw InputError("it was not written by `precedent calibrate`");
    if (json.at("precedent_model") != 1 && json.at("precedent_model") != kModelFormat) {
      throw InputError(fmt::format("it has format version {}, and this program reads up to {}",
                                   json.at("precedent_model").dump(), kModelFormat));
    }
    Model model = model_from(json);
    model.id = fingerprint_of(json.dump());
    return model;
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use the model {}: {}", file, error.what()));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("cannot use the model {}: it is damaged: {}", file, error.what()));
  }
}

std::string read_model_text(const std::filesystem::path& path) {
  constexpr size_t kMaxBytes = size_t{64} << 20;
  return path.empty() ? std::string(input_resource("api/input/config/built_in_model.json").value_or(""))
                      : read_small_file(path, kMaxBytes);
}

Model read_model(const std::filesystem::path& path) { return model_from_json(read_model_text(path), path.string()); }

namespace {

Model built_in_model_from(std::string_view text) {
  Model model = model_from(Json::parse(text));
  // It reads nothing that depends on the encoder, so it goes with any configuration.
  model.encoder.clear();
  model.settings.clear();
  return model;
}

}  // namespace

Model built_in_model() { return built_in_model_from(read_model_text({})); }

std::shared_ptr<const Model> load_model(const std::filesystem::path& path, Settings& settings) {
  return load_model(read_model_text(path), path, settings);
}

std::shared_ptr<const Model> load_model(std::string_view text, const std::filesystem::path& path, Settings& settings) {
  if (path.empty())
    return std::make_shared<Model>(settings.similarity_only ? Model::built_in(true) : built_in_model_from(text));
  auto model = std::make_shared<Model>(model_from_json(text, path.string()));
  settings.encoder.centre_on(model->text_means);
  constexpr std::string_view kAdvice = "Use the configuration that it was calibrated with, or calibrate again";
  if (model->encoder != settings.encoder.fingerprint()) {
    throw InputError(
        fmt::format("the model {} was calibrated with encoder {}, and this configuration's encoder is {}. {}",
                    path.string(), model->encoder, settings.encoder.fingerprint(), kAdvice));
  }
  if (model->settings != settings.fingerprint()) {
    throw InputError(
        fmt::format("the model {} was calibrated with other [memory] or [score] settings. {}", path.string(), kAdvice));
  }
  const SignalList declared(settings.scored_columns());
  for (const AttributeSpec& column : model->list.columns()) {
    const std::optional<size_t> place = declared.column_named(column.name);
    if (place && declared.columns()[*place].kind == column.kind) continue;
    throw InputError(fmt::format("the model {} reads \"{}\" as a {}, and this configuration does not. {}",
                                 path.string(), printable(column.name),
                                 AttributeSpec::kKindNames.at(static_cast<size_t>(column.kind)), kAdvice));
  }
  return model;
}

void check_counters(const Model& model, const Policy& policy) {
  for (const auto& [name, id] : model.counters_read()) {
    if (std::ranges::count(policy.counters, id, &Counter::id) > 0) continue;
    throw InputError(
        fmt::format("the model reads the counter \"{}\" as it was defined when the model was calibrated. Keep a "
                    "counter with that definition, or calibrate again",
                    printable(name)));
  }
}

}  // namespace precedent
