#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/values.hpp"
#include "api/service/forms/requests.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/list_table.hpp"
#include "store/query/progress.hpp"

namespace precedent {

namespace {

const List& named_list(const Call& call) {
  const List* list = call.service.rulebook().policy.list_named(call.id());
  if (list == nullptr)
    throw Problem(404, "the rules have no [[list]] of this name. GET /v1/lists has those that they do");
  return *list;
}

// A value is an object with the list's columns or, if there is only one, its text.
ListChange read_list_value(Call& call, const List& list, const Fields& fields, ListEntry entry) {
  std::vector<std::string> written;
  const Json& value = fields.required("value");
  if (value.is_object()) {
    const Fields parts(value, std::vector<std::string_view>(list.of.begin(), list.of.end()));
    for (const std::string& name : list.of) written.push_back(parts.identifier(name));
  } else if (list.of.size() == 1) {
    written.push_back(fields.identifier("value"));
  } else {
    throw FieldError("value", fmt::format("must be an object with {}", fmt::join(list.of, " and ")));
  }
  return call.service.admit(list, written, std::move(entry));
}

Json entry_json(const List& list, const ListEntry& entry) {
  Json value = Json::object();
  for (size_t i = 0; i < std::min(list.of.size(), entry.values.size()); ++i)
    value[list.of[i]] = entry.values[i].empty() ? Json() : Json(entry.values[i]);
  return {{"value", value},
          {"expires", entry.expires_ms == kNeverMs ? Json() : Json(to_iso(entry.expires_ms))},
          {"added", to_iso(entry.added_ms)},
          {"by", entry.by},
          {"note", entry.note}};
}

void change_entries(Call& call, bool adds) {
  const List& list = named_list(call);
  const Json body = call.body();
  const Zone zone = call.service.config().input.time.zone;
  Operation operation{.author = {call.caller, now_ms()}, .list = list.name};
  call.each_item(Fields(body, {"entries"}).required("entries"), "entries", [&](const Json& item) {
    const Fields fields = adds ? Fields(item, {"value", "expires", "note"}) : Fields(item, {"value"});
    const std::optional<Moment> expires = fields.moment("expires", zone);
    const ListEntry entry{expires ? read_expiry(*expires, zone) : kNeverMs,
                          operation.author.time_ms,
                          {},
                          call.caller,
                          read_note(fields.text("note"), "note")};
    operation.changes.push_back(read_list_value(call, list, fields, entry));
    if (!adds) operation.changes.back().entry.reset();
  });
  const size_t count = operation.changes.size();
  operation.description = to_text({{"list", list.name}, {adds ? "add" : "remove", count}});
  call.submit({{Event::of(Event::Kind::kChangeList, std::move(operation))}}, [adds, count](const Work& done) {
    const Event& event = done.events.front();
    if (event.status == Event::Status::kDamaged) return Problem::damaged().response();
    if (event.status == Event::Status::kFull)
      return Problem(409, fmt::format("entries: a list holds at most {}. None was added", with_commas(kMaxListEntries)),
                     "entries")
          .response();
    return json_response({{adds ? "added" : "removed", event.changed_entries},
                          {adds ? "updated" : "absent", count - event.changed_entries}});
  });
}

}  // namespace

void get_lists(Call& call) {
  const auto read = [declared = call.service.rulebook().policy.lists](Database& database) {
    Progress progress = read_progress(database);
    Json lists = Json::array();
    for (const List& list : declared)
      lists.push_back({{"name", list.name}, {"of", list.of}, {"entries", progress.list_sizes[list_id(list.name)]}});
    return json_response({{"lists", lists}});
  };
  call.service.read(read, call.reply);
}

void get_list(Call& call) {
  const std::string cursor = call.cursor();
  if (!cursor.empty() && cursor.size() != sizeof(Grouping::Group))
    throw FieldError("cursor", "is not one that a page gave");
  const auto read = [list = named_list(call), limit = call.count("limit", 100, 10'000),
                     from = cursor.empty() ? Grouping::Group()
                                           : Reader(cursor).fixed<Grouping::Group>()](Database& database) {
    Json entries = Json::array();
    std::string next;
    each_list_entry(database, list_id(list.name), from, [&](Grouping::Group group, const ListEntry& entry) {
      entries.size() == limit ? Writer(next).fixed(group) : entries.push_back(entry_json(list, entry));
      return next.empty();
    });
    return page_of("entries", entries, next);
  };
  call.service.read(read, call.reply);
}

void post_list_add(Call& call) { change_entries(call, true); }
void post_list_remove(Call& call) { change_entries(call, false); }

void post_list_find(Call& call) {
  const List& list = named_list(call);
  const Json body = call.body();
  const auto read = [list, group = read_list_value(call, list, Fields(body, {"value"}), {}).group](Database& database) {
    const std::optional<ListEntry> entry = find_list_entry(database, list_id(list.name), group);
    if (!entry) throw Problem(404, "value: is not on the list", "value");
    return json_response(entry_json(list, *entry));
  };
  call.service.read(read, call.reply);
}

}  // namespace precedent
