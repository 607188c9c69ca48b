#pragma once

#include "api/config/config.hpp"
#include "api/config/section.hpp"

// The larger sections of a configuration.
namespace precedent {

EncoderSpec read_encoder(Section section, const EmbedderOptions& embedder);
std::vector<Rule> read_rules(Section& root);
ServerOptions read_server(Section& root, const std::filesystem::path& folder);

}  // namespace precedent
