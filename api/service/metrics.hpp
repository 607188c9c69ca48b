#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "api/input/fields/json.hpp"
#include "api/service/commands/command_log.hpp"
#include "store/group_commit.hpp"

namespace precedent {

// What the service has done since it started. Only the loop's thread uses it.
class Metrics {
 public:
  Metrics();
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  // `route` is a pattern, never a path.
  void count_request(std::string_view route, int status, double seconds);
  void count_answer(const Answer& answer);
  // A webhook was answered with its configured decision.
  void count_fallback(std::string_view processor);
  // One from a topic, which has nobody to reply to.
  void count_refused_charge();
  void count_reload(bool accepted);
  // Each rule in force has its series, and no other does.
  void note_rules(const Policy& policy);
  void note_settings_awaiting_restart(size_t count);

  std::string exposition(const GroupCommit::Figures& store, uint64_t disk_bytes, size_t unlearned,
                         std::span<const CommandLog::Figure> log, const Rulebook& rulebook);
  // The last hour, a minute at a time, for the console.
  Json recent() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace precedent
