#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "engine/rules/policy.hpp"
#include "engine/score/model.hpp"
#include "engine/settings.hpp"

namespace precedent {

inline constexpr int kModelFormat = 2;

// The same model always gives the same text, and its id is a fingerprint of that text.
std::string model_to_json(const Model& model);

// Throws InputError, naming `file`.
Model model_from_json(std::string_view text, const std::string& file);

// Throws InputError.
Model read_model(const std::filesystem::path& path);

// What `./x model` made.
Model built_in_model();

// The built-in model for an empty path. Centres the settings' text columns on the model's means, and refuses a model
// that was calibrated under other settings.
std::shared_ptr<const Model> load_model(const std::filesystem::path& path, Settings& settings);
// The same in two steps, so that the text can be sent elsewhere. `path` then only names it.
std::string read_model_text(const std::filesystem::path& path);
std::shared_ptr<const Model> load_model(std::string_view text, const std::filesystem::path& path, Settings& settings);

// Throws InputError if the model reads a counter that the policy does not keep.
void check_counters(const Model& model, const Policy& policy);

}  // namespace precedent
