// The part of Service that changes its rulebook.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/config/model_file.hpp"
#include "api/input/config/rule_text.hpp"
#include "api/service/commands/rulebooks.hpp"
#include "api/service/http/log.hpp"
#include "api/service/service.hpp"
#include "engine/base/errors.hpp"
#include "store/disk/audit.hpp"

namespace precedent {

RulebookSource Service::read_source(const Paths& paths, const ServiceConfig& config) {
  return {0,
          paths.model.string(),
          read_model_text(paths.model),
          paths.shadow.string(),
          paths.shadow.empty() ? "" : read_model_text(paths.shadow),
          config.policy.allow_unproven_declines,
          config.kafka.answers_topic};
}

std::string Service::certificate_of(const ServerOptions& options) {
  return options.tls_certificate.empty() ? ""
                                         : fingerprint_of(read_small_file(options.tls_certificate, size_t{1} << 20));
}

// Gives the rulebook the policy that is to be in force, and returns its version, which may be the present one. A
// configuration whose rules are as they were must not undo what the API has done since, and nor must the lack of one.
// Throws InputError.
RuleVersion Service::choose_rules(const Change& change, Rulebook& rulebook) {
  const RuleVersion& present = rule_version_;
  const auto parse = [&](const std::string& text, const std::string& name) {
    const bool declines = rulebook.policy.allow_unproven_declines;
    rulebook.policy = parse_rules(text, name, config_);
    rulebook.policy.allow_unproven_declines = declines;
  };
  if (!change.loaded) parse(change.text, "text");
  RuleVersion next{
      present.number + 1, now_ms(), change.by, change.note, storable_rules(change.text, config_.store.hashed, keyed_),
      present.file};
  const std::string fingerprint = rules_fingerprint(next.text);
  const bool is_same = fingerprint == rules_fingerprint(present.text);
  if (change.loaded && !paths_.config.empty()) next.file = fingerprint;
  if (next.file == present.file && (change.loaded || is_same)) next = present;
  if (!change.loaded || (next.number == present.number && !is_same)) parse(next.text, name_of_version(next.number));

  rulebook.policy.match_hashes(config_.store.hashed, keyed_);
  return next;
}

// For the audit log.
Json Service::describe_rules(const RuleVersion& next) const {
  if (next.number == rule_version_.number) return Json::object();
  Json json{{"rules_version", next.number},
            {"difference", rules_difference(rule_version_.text, next.text)},
            {"way_back", fmt::format(R"(POST /v1/rules/rollback {{"version": {}}})", rule_version_.number)}};
  if (!next.note.empty()) json["note"] = next.note;
  return json;
}

void Service::open_rules(DiskStore& store, Rulebook& rulebook) {
  Database& database = store.database();
  // If the last version cannot be read, the time serves as its number: it is surely higher.
  if (!database.try_reading([&] { rule_version_ = latest_rule_version(database); }))
    rule_version_ = {.number = static_cast<uint64_t>(now_ms())};
  const RuleVersion next = choose_rules({"rules", "configuration", "", config_.text, {}, rulebook}, rulebook);
  check_counters(rulebook);
  if (next.number != rule_version_.number) {
    add_rule_version(database, next);
    append_audit(database, {next.time_ms, next.by, "rules", to_text(describe_rules(next))});
  }
  rule_version_ = next;
  rulebook_ = rulebook;
  metrics_.note_rules(rulebook.policy);
}

void Service::take_rulebook(const Rulebook& rulebook, const RulebookChange& change) {
  // Each partition that the node holds tells of it.
  if (change.source.revision < source_.revision) return;
  rulebook_ = rulebook;
  source_ = change.source;
  rule_version_ = change.rules;
  note_own_files(change);
  metrics_.note_rules(rulebook.policy);
}

void Service::reload(const std::string& by, bool gives_all, Reply reply) {
  auto kept = std::make_shared<Reply>(std::move(reply));
  const bool started = reloading_.offer([this, by, gives_all, kept] {
    try {
      ServiceConfig fresh = load_service_config(paths_.config);
      const RulebookSource source = read_source(paths_, fresh);
      const Rulebook rulebook = load_rulebook(source, fresh);
      KafkaOptions kafka = config_.kafka;
      kafka.answers_topic = source.answers_topic;
      kafka.check();
      if (fresh.settings.fingerprint() != config_.settings.fingerprint()) {
        throw InputError(
            "the encoder, or the [memory] or [score] settings, differ from those in use, and need a restart");
      }
      Change change{"reload",
                    by,
                    "",
                    fresh.text,
                    {},
                    rulebook,
                    source,
                    Keyring(secrets_),
                    changed_settings(config_.text, fresh.text),
                    gives_all};
      std::erase(change.need_restart, "kafka.answers_topic");
      if (fresh.server.tls_certificate == config_.server.tls_certificate &&
          certificate_of(fresh.server) != certificate_)
        change.need_restart.emplace_back("server.tls_certificate");
      loop_.post([this, change, kept]() mutable {
        change.reply = std::exchange(*kept, {});
        queue_change(std::move(change));
      });
    } catch (const std::exception& error) {
      log_event(Level::kError, "reload_refused", {{"by", by}, {"cause", error.what()}});
      loop_.post([this, kept, cause = std::string(error.what())] {
        metrics_.count_reload(false);
        std::exchange(*kept, {})(Problem(409, "nothing was reloaded: " + cause).response());
      });
    }
  });
  if (!started) (*kept)(unavailable().response());
}

void Service::replace_rules(std::string text, const std::string& by, const std::string& note, Reply reply) {
  queue_change({"rules", by, note, std::move(text), std::move(reply)});
}

void Service::roll_back_rules(uint64_t version, const std::string& by, const std::string& note, Reply reply) {
  auto text = std::make_shared<std::string>();
  const auto find = [version, text](Database& database) {
    const std::optional<RuleVersion> found = find_rule_version(database, version);
    if (!found) throw Problem(404, "version: the rules have had no such version", "version");
    *text = found->text;
    return Response();
  };
  read(find, [=, this, reply = std::move(reply)](const Response& found) {
    found.status == 200 ? replace_rules(*text, by, note.empty() ? "back to " + name_of_version(version) : note, reply)
                        : reply(found);
  });
}

// Any charge may bring any attribute, so a misspelt one cannot be refused as it is in a file.
std::set<std::string> Service::unseen_attributes(const Policy& policy) const {
  const std::vector<std::string> counted = policy.counted_attributes();
  std::set<std::string> unseen(counted.begin(), counted.end());
  for (const Rule& rule : policy.rules) {
    each_condition(rule.when, [&](const Condition& test) {
      if (test.column && test.column->is_attribute()) unseen.insert(test.name);
    });
  }
  std::erase_if(unseen, [&](const std::string& name) { return seen_attributes_.contains(name); });
  return unseen;
}

void Service::queue_change(Change change) {
  constexpr size_t kMostQueued = 16;
  if (changes_.size() == kMostQueued) return change.reply(unavailable().response());
  changes_.push_back(std::move(change));
  if (changes_.size() == 1) adopt_next();
}

void Service::finish_change(const Response& response) {
  const Change change = std::move(changes_.front());
  changes_.pop_front();
  if (change.loaded) metrics_.count_reload(response.status == 200);
  if (!changes_.empty()) adopt_next();
  change.reply(response);
}

void Service::adopt_next() {
  const Change& change = changes_.front();
  Rulebook rulebook = change.loaded.value_or(rulebook_);
  RulebookChange next{change.loaded ? change.source : source_, {}};
  try {
    if (config_.kafka.is_on()) {
      next = choose_for_cluster(change);
      // As every node will. Once it is in the log, a change that could not be read would stop them all.
      rulebook = load_rulebook(next, config_, hashing_key_);
    } else {
      next.rules = choose_rules(change, rulebook);
    }
    check_counters(rulebook);
  } catch (const InputError& error) {
    log_event(Level::kError, "reload_refused", {{"by", change.by}, {"cause", error.what()}});
    if (change.is_first) loop_.fail(std::current_exception());
    return finish_change((change.loaded ? Problem(409, std::string("nothing was reloaded: ") + error.what())
                                        : Problem(422, error.what(), "text"))
                             .response());
  }
  // A node's keys are its own, and one must be revocable while the brokers are down.
  if (change.keyring && config_.kafka.is_on()) keyring_ = *change.keyring;
  Json loaded{{"model", rulebook.model->id},
              {"shadow", rulebook.shadow ? Json(rulebook.shadow->id) : Json()},
              {"rules", rulebook.policy.rules.size()}};
  if (next.rules.number > 0) loaded["rules_version"] = next.rules.number;
  if (!change.need_restart.empty()) loaded["not_applied_until_restart"] = change.need_restart;
  const std::set<std::string> unseen = unseen_attributes(rulebook.policy);
  if (!unseen.empty()) loaded["attributes_not_seen_since_start"] = unseen;
  Json audited = loaded;
  audited.update(describe_rules(next.rules));

  Command command{.events = {Event::of(Event::Kind::kReload, {.author = {change.by, now_ms()},
                                                              .rulebook = std::make_shared<Rulebook>(rulebook),
                                                              .description = to_text(audited),
                                                              .action = change.action})},
                  .task = Command::Task::kRulebook,
                  .change = std::make_shared<RulebookChange>(std::move(next))};
  if (change.loaded && config_.kafka.is_on() && log_->is_ready())
    offered_.emplace_back(command.change, OwnFiles{change.source, fingerprint_rules(change.text)});
  const bool is_plain = unseen.empty() && change.need_restart.empty();
  enqueue(std::move(command), [this, loaded, is_plain](const Work& finished) mutable {
    const Change& own = changes_.front();
    if (!finished.stored) {
      log_event(Level::kError, "reload_refused", {{"by", own.by}, {"cause", not_stored(finished).what()}});
      return finish_change(not_stored(finished).response());
    }
    if (finished.events.empty()) {
      // Another node's change came first. This one is worked out again from that, once it has come here.
      constexpr int64_t kRetryMs = 25;
      if (own.is_first) changes_.pop_front();
      if (!changes_.empty()) loop_.after(kRetryMs, [this] { adopt_next(); });
      return;
    }
    if (own.keyring) keyring_ = *own.keyring;
    if (own.loaded) metrics_.note_settings_awaiting_restart(own.need_restart.size());
    if (own.loaded && config_.kafka.is_on() && !files_not_in_force().empty())
      loaded["files_not_in_force"] = files_not_in_force();
    if (const std::vector<std::string> off = stores_.figures().counters_off; !off.empty())
      loaded["counters_filling"] = off;
    log_event(is_plain ? Level::kInfo : Level::kWarning, "reloaded", {{"by", own.by}, {"loaded", loaded}});
    fill_counters();
    finish_change(json_response(loaded));
  });
}

void Service::fill_counters() {
  for (const HeldStore& store : stores_.all()) fill_counters(store.partition);
}

void Service::fill_counters(size_t partition) {
  constexpr int64_t kRetryMs = 100;
  // A store that has failed may go back to before they were on.
  const GroupCommit& commits = *stores_.find(partition);
  const GroupCommit::Figures store = commits.figures();
  if (!has_rulebook() || (store.ready && store.counters_off.empty()) || !filling_.insert(partition).second) return;
  log_->append(partition, {.task = Command::Task::kFillCounters, .time_ms = now_ms()},
               [this, &commits, partition](const Work& done) {
                 const auto go_on = [this, partition] {
                   filling_.erase(partition);
                   fill_counters(partition);
                 };
                 // One that has filled waits for the other partitions.
                 done.stored && !done.damaged && commits.figures().is_filling ? go_on() : loop_.after(kRetryMs, go_on);
               });
}

}  // namespace precedent
