#include "api/cli/arguments.hpp"
namespace precedent {
void run_serve(const Arguments&) {}
void run_init(const Arguments&) {}
void run_export(const Arguments&) {}
void run_backup(const Arguments&) {}
void run_restore(const Arguments&) {}
void run_verify(const Arguments&) {}
void run_reencode(const Arguments&) {}
void run_erase(const Arguments&) {}
}  // namespace precedent
