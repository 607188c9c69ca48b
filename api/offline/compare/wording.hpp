#pragma once

#include <string>
#include <vector>

#include "api/offline/compare/study.hpp"
#include "engine/encode/template.hpp"

namespace precedent {

// The text encoders: each is a template over a study's columns.

// "named" ("age: 42. sex: f."), "list" ("42, f"), or else the template itself.
std::string wording_for(const Study& study, const std::string& choice);

// One column as a clause, with its numbers put into words by bands that are fitted on `rows`.
std::string banded_clause(const SheetColumn& column, const RowSet& rows);

// Every row of the sheet in words. Throws InputError for a template that names a column which was left out.
std::vector<std::string> render_rows(const Study& study, const std::string& wording);

// A file of templates, one to a line. Throws InputError.
std::vector<std::string> read_templates(const Study& study, const std::string& path);

}  // namespace precedent
