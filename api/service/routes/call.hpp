#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "api/service/service.hpp"

namespace precedent {

// One request on its way through a route. A route replies once, now or later, or throws whatever makes a Problem.
struct Call {
  Service& service;
  Request request;
  Target target;
  std::string caller;  // The key's name.
  Reply reply;

  Json body() const;
  // Lets the connection count as a known caller's.
  void mark_authenticated();

  // The id in a path of the form /v1/charges/{id}, or the name in /v1/lists/{name}.
  const std::string& id() const { return target.path.at(2); }

  // These throw FieldError for a parameter that is there and is not of the type.
  std::optional<std::string> parameter(const std::string& name) const;
  bool flag(const std::string& name) const;
  std::optional<double> number(const std::string& name) const;
  size_t count(const std::string& name, size_t otherwise, size_t most) const;
  std::optional<int64_t> time_ms(const std::string& name) const;

  // The bytes that `page_of` was given. Empty for the first page.
  std::string cursor() const;

  // Visits the items of a batch. A FieldError gets the item's place.
  void each_item(const Json& items, const std::string& name, FunctionRef<void(const Json&)> visit) const;

  // Submits a command, and replies with what `finish` makes of it once it is stored.
  void submit(Command command, std::function<Response(Work&)> finish);
};

// `cursor` is empty after the last page.
Response page_of(const char* name, const Json& items, std::string_view cursor);

// In scoring.cpp.
void post_score(Call& call);
void post_batch(Call& call);

// In follow_ups.cpp.
void post_label(Call& call);
void post_outcome(Call& call);
void post_labels(Call& call);
void post_outcomes(Call& call);
void get_waiting(Call& call);
Problem no_room_for_follow_up();

// In lists.cpp.
void get_lists(Call& call);
void get_list(Call& call);
void post_list_add(Call& call);
void post_list_remove(Call& call);
void post_list_find(Call& call);

// In rules.cpp.
void get_rules(Call& call);
void get_rule_versions(Call& call);
void post_rules(Call& call);
void post_rollback(Call& call);
// In webhooks.cpp.
void post_webhook(Call& call, const Processor& processor);
void post_event(Call& call, const Processor& processor);
// In inquiry.cpp.
void get_charge(Call& call);
void get_context(Call& call);
void get_similar(Call& call);
void post_card_charges(Call& call);
void get_alerts(Call& call);
void get_scores(Call& call);
void get_breaches(Call& call);
// In operation.cpp.
void post_erase(Call& call);
void post_reissue(Call& call);
void post_reload(Call& call);
void get_audit(Call& call);
void get_status(Call& call);
void get_metrics(Call& call);
void get_health(Call& call);
void get_readiness(Call& call);
void get_console(Call& call);
// In description.cpp.
void get_description(Call& call);

}  // namespace precedent
