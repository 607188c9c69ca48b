#pragma once

#include "api/service/commands/command.hpp"
#include "engine/base/function_ref.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

// A command as bytes, before it is done. A reload's rulebook is not written: `load` makes it again from its change.
void write_command(Writer& out, const Command& command);
// Throws DamageError, and whatever `load` does.
Command read_command(Reader& in, FunctionRef<Rulebook(const RulebookChange&)> load);

}  // namespace precedent
