#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace precedent {

// The command line, as typed. Each command reads its own flags; empty text is a flag that was not given.
struct Arguments {
  std::string config;
  std::vector<std::string> files;
  std::vector<std::string> maps;
  std::string encoding;
  std::string rejects;
  std::string label_delay;
  size_t threads = 0;

  std::string model;
  std::string store;
  std::string out;
  std::string summary;
  std::string report;
  std::string from;
  std::string until;

  // replay
  std::vector<std::string> keep;
  size_t top = 20;
  std::vector<std::string> lists;

  // send
  std::string url;
  std::string key_file;
  std::string label;
  std::string list;

  // calibrate
  bool portable = false;
  bool tune = false;
  std::string tuned_config;

  // evaluate
  std::string test_until;
  std::vector<std::string> score_columns;
  std::string kind_column;
  std::string incident_column;
  bool live_labels = false;
  bool drop_known_cards = false;
  bool no_ablation = false;

  // simulate
  uint64_t seed = 1;
  size_t cards = 1000;
  size_t days = 180;
  std::string start = "2025-01-01";
  bool no_coordinates = false;
  bool late_labels = false;

  // compare, nearest
  std::string target;
  std::string task;
  std::string wording;
  std::string templates;
  bool search = false;
  size_t folds = 5;
  std::vector<std::string> ignore;
  size_t row = 0;
  std::string phrase;

  // serve
  std::string listen = "127.0.0.1:8080";
  std::string shadow;

  // serve, seed
  std::string kafka;
  std::string topic;
  std::string snapshots;
  size_t partitions = 0;
  std::string hold;
  bool forget_spellings = false;
  bool discard_answers = false;

  // restore, erase
  std::string backup;
  std::string erasures_from;
};

// Each throws InputError for the caller's mistake, and anything else for its own failure.
void run_replay(const Arguments& arguments);
void run_calibrate(const Arguments& arguments);
void run_evaluate(const Arguments& arguments);
void run_breaches(const Arguments& arguments);
void run_backtest(const Arguments& arguments);
void run_send(const Arguments& arguments);
void run_simulate(const Arguments& arguments);
void run_encode(const Arguments& arguments);
void run_serve(const Arguments& arguments);
void run_seed(const Arguments& arguments);
void run_detach(const Arguments& arguments);
void run_init(const Arguments& arguments);
void run_compare(const Arguments& arguments);
void run_nearest(const Arguments& arguments);
void run_export(const Arguments& arguments);
void run_backup(const Arguments& arguments);
void run_restore(const Arguments& arguments);
void run_verify(const Arguments& arguments);
void run_salvage(const Arguments& arguments);
void run_shorten(const Arguments& arguments);
void run_reencode(const Arguments& arguments);
void run_erase(const Arguments& arguments);

}  // namespace precedent
