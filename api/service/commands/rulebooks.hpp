#pragma once

#include <string>
#include <vector>

#include "api/input/config/config.hpp"
#include "api/service/commands/command.hpp"

namespace precedent {

// The first three throw InputError.

// The source's models with the configuration's rules. It centres the configuration's text on the model's means.
Rulebook load_rulebook(const RulebookSource& source, Config& config);

// The source's models with a stored version of the rules: what every node makes of a change.
Rulebook load_rulebook(const RulebookChange& change, Config config, const std::string& hashing_key);

// If either model reads a counter that the rules do not keep.
void check_counters(const Rulebook& rulebook);

// `present`, with whatever differs between `before` and `after` as it is after.
RulebookSource with_changes(RulebookSource present, const RulebookSource& before, const RulebookSource& after);
std::vector<std::string> differing_parts(const RulebookSource& one, const RulebookSource& other);

std::string name_of_version(uint64_t number);

}  // namespace precedent
