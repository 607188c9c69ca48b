#include "api/input/files/list_file.hpp"

#include <fmt/format.h>

#include "api/input/fields/list_values.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/fields/values.hpp"
#include "api/input/files/binding.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

namespace {

class ListReader {
 public:
  ListReader(const std::string& path, const List& list, const InputOptions& options)
      : file_(path), list_(list), options_(options) {
    expected_.insert(expected_.end(), list.of.begin(), list.of.end());
    Table table = open();
    for (const std::string& name : list.of) {
      Binding& binding = values_.emplace_back(Binding{name});
      binding.bind(table, {});
      if (!binding) binding.bind(table, options);
      if (!binding && list.of.size() == 1) (binding = {"value"}).bind(table, {});
      if (!binding) throw InputError(table.lacks(name));
    }
    note_.bind(table, {});
    for (Binding& time : times_) time.bind(table, {});
    // It could be a card's own expiry.
    for (const std::string& column : table.columns()) {
      const std::string key = name_key(column);
      if (times_[1] || std::ranges::count(list.of, key) > 0 ||
          (key.find("expir") == std::string::npos && !key.ends_with("until")))
        continue;
      throw InputError(fmt::format(R"({}: if column "{}" is when an entry ends, name it "expires". If not, remove it)",
                                   file_.name(), printable(column)));
    }
    for (Row row; (times_[0] || times_[1]) && table.next(row);) {
      for (Binding& time : times_) {
        if (row.problem.empty()) time.see(row);
      }
    }
    for (Binding& time : times_) time.infer(file_.name(), options, {});
  }

  std::vector<ListRow> read() {
    std::vector<ListRow> rows;

    Table table = open();
    for (Row row; table.next(row);) {
      if (rows.size() == kMaxListEntries)
        throw InputError(
            fmt::format("{}: a list holds at most {} entries", file_.name(), with_commas(kMaxListEntries)));
      try {
        if (row.problem.empty()) rows.push_back(read_row(row));
      } catch (const FieldError& error) {
        row.problem = error.what();
      }
      if (!row.problem.empty())
        throw InputError(fmt::format("{}:{}: {}. Nothing was changed", file_.name(), row.line, row.problem));
    }

    return rows;
  }

 private:
  Table open() const { return {file_, options_, expected_}; }

  std::optional<Moment> moment(const Binding& binding, const Row& row) {
    const std::string_view text = binding.text(row, spare_);
    return means_missing(text, true) ? std::nullopt : std::optional(read_time(text, binding.style, binding.field));
  }

  ListRow read_row(const Row& row) {
    ListRow read{row.line, {}};
    for (const Binding& binding : values_) read.values.emplace_back(binding.text(row, spare_));
    list_change(list_, read.values, {}, {}, any_key_);
    if (const std::optional<Moment> time = moment(times_[0], row)) read.time_ms = time->unix_ms;
    if (const std::optional<Moment> expires = moment(times_[1], row))
      read.expires_ms = read_expiry(*expires, options_.time.zone);
    read.note = read_note(note_.text(row, spare_), "note");
    return read;
  }

  InputFile file_;
  const List& list_;
  const InputOptions& options_;
  std::vector<std::string> expected_{"value", "time", "expires", "note"};
  std::vector<Binding> values_;
  std::array<Binding, 2> times_{{{"time", Binding::Type::kTime}, {"expires", Binding::Type::kTime}}};
  Binding note_{"note"};
  Hmac any_key_{"only to check the values"};
  std::string spare_;
};

}  // namespace

std::vector<ListRow> read_list_file(const std::string& path, const List& list, const InputOptions& options) {
  return ListReader(path, list, options).read();
}

}  // namespace precedent
