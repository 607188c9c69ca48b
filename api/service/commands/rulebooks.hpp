#pragma once

#include <string>

#include "api/input/config/config.hpp"
#include "api/service/commands/command.hpp"

namespace precedent {

// These throw InputError.

// The source's models with the configuration's rules. It centres the configuration's text on the model's means.
Rulebook load_rulebook(const RulebookSource& source, Config& config);

// The source's models with a stored version of the rules: what every node makes of a change.
Rulebook load_rulebook(const RulebookChange& change, Config config, const std::string& hashing_key);

std::string name_of_version(uint64_t number);

}  // namespace precedent
