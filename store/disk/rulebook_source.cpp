#include "store/disk/rulebook_source.hpp"

#include "store/format/keys.hpp"

namespace precedent {

void RulebookSource::write(Writer& out) const {
  out.count(revision);
  for (const std::string* text : {&model_name, &model, &shadow_name, &shadow, &answers_topic}) out.text(*text);
  out.count(allow_unproven_declines ? 1 : 0);
}

RulebookSource RulebookSource::read(Reader& in) {
  RulebookSource source{in.count()};
  for (std::string* text :
       {&source.model_name, &source.model, &source.shadow_name, &source.shadow, &source.answers_topic})
    *text = in.text();
  source.allow_unproven_declines = in.count(1) == 1;
  return source;
}

void RulebookSource::save(Database& database) const {
  std::string bytes;
  Writer out(bytes);
  write(out);
  database.put(keys::kRulebook, bytes);
}

std::optional<RulebookSource> RulebookSource::of(const Database& database) {
  const std::optional<std::string> bytes = database.get(keys::kRulebook);
  if (!bytes) return std::nullopt;
  Reader in(*bytes);
  return read(in);
}

}  // namespace precedent
