
#include <csignal>
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <sys/resource.h>

#include "api/cli/arguments.hpp"
#include "api/input/config/model_file.hpp"
#include "engine/base/errors.hpp"
#include "engine/recall/partition.hpp"
#include "store/disk/files.hpp"
#include "store/disk/store_folder.hpp"

namespace precedent {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", fmt::format("precedent {} (store format {}, model format {})", PRECEDENT_VERSION,
                                                   kStoreFormat, kModelFormat));
    app_.require_subcommand(1);
    app_.footer("Example:\n  precedent simulate --out charges.csv && precedent replay charges.csv --out scores.csv");
    add_scoring();
    add_rules();
    add_offline();
    add_tables();
    add_maintenance();
    add_cluster();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    runners_.at(app_.get_subcommands().front())(given_);
    return 0;
  }

 private:
  using Runner = void (*)(const Arguments&);

  void command(const std::string& name, const std::string& purpose, const std::string& example, Runner runner) {
    current_ = app_.add_subcommand(name, purpose);
    current_->footer(fmt::format("Example:\n  precedent {} {}", name, example));
    runners_[current_] = runner;
    text("--config", given_.config, "FILE", "Settings, in TOML");
  }

  CLI::Option* text(const std::string& flag, std::string& value, const std::string& type, const std::string& help) {
    const auto not_empty = [](const std::string& word) { return word.empty() ? "is empty" : ""; };
    return current_->add_option(flag, value, help)->type_name(type)->check(not_empty);
  }
  void list(const std::string& flag, std::vector<std::string>& values, const std::string& type,
            const std::string& help) {
    current_->add_option(flag, values, help + "; may be repeated")->type_name(type)->allow_extra_args(false);
  }
  void count(const std::string& flag, size_t& value, size_t least, size_t most, const std::string& help) {
    current_->add_option(flag, value, help)->type_name("N")->check(CLI::Range(least, most).description(""));
  }
  void flag(const std::string& name, bool& value, const std::string& help) { current_->add_flag(name, value, help); }

  void reads_files() {
    current_->add_option("files", given_.files, "CSV or JSON Lines, plain or gzipped; - is standard input")
        ->type_name("FILE")
        ->required();
    list("--map", given_.maps, "FIELD=COLUMN", "Read a field from another column");
    text("--encoding", given_.encoding, "NAME", "The files' character encoding (default: utf-8)");
  }
  void reads_tables() {
    reads_files();
    text("--template", given_.wording, "TEXT", "How a row is put into words: named (default), list, or a template");
    list("--ignore", given_.ignore, "COLUMN", "Leave a column out");
  }

  void sets_aside() { text("--rejects", given_.rejects, "FILE", "Set bad rows aside here, and go on with the rest"); }
  void replays() {
    reads_files();
    sets_aside();
    text("--label-delay", given_.label_delay, "SPAN", "When a label without a label_time arrives (default: 7d)");
    count("--threads", given_.threads, 1, 256, "Threads to use (default: one for each core, up to 8)");
  }
  void reads_lists() { list("--list", given_.lists, "NAME=FILE", "Put a file's entries on a list"); }
  void writes(const std::string& what) {
    text("--out", given_.out, "FILE", "Where to write " + what + " (default: standard output)");
  }
  void needs_store(const std::string& help = "The store") { text("--store", given_.store, "DIR", help)->required(); }

  void joins_cluster() {
    text("--kafka", given_.kafka, "HOST:PORT,...", "The brokers that hold a cluster's log");
    text("--topic", given_.topic, "NAME", "The log's topic, which is created if need be (default: precedent)");
    count("--partitions", given_.partitions, 1, Partition::kMost,
          "How many parts the cluster's cards are spread over (default: 1)");
    text("--snapshots", given_.snapshots, "DIR",
         "A folder that the nodes share, for snapshots that new ones start from");
  }

  void add_cluster() {
    command("seed", "Start a cluster from a store that is not being served",
            "--store cards --kafka 127.0.0.1:9092 --topic cards --snapshots snapshots", run_seed);
    needs_store();
    joins_cluster();
    text("--model", given_.model, "FILE", "A model, for the means that text is centred on");
    text("--out", given_.out, "DIR", "A new folder for the partitions, if there are several");
    flag("--forget-spellings", given_.forget_spellings,
         "Partition a store from before format 3, which has no card under an odd spelling");

    command("detach", "Make a replica that is not being served an ordinary store", "--store cards", run_detach);
    needs_store("The replica, or a folder that has every partition");
    text("--out", given_.out, "DIR", "A new folder, for the store that partitions are joined into");
    flag("--discard-answers", given_.discard_answers, "Go on even if some answers may not have been published");
  }

  void add_scoring() {
    command("init", "Look at files and propose a configuration for them", "export.csv --out precedent.toml", run_init);
    reads_files();
    writes("the configuration");

    command("replay", "Score the charges in files, in time order", "charges.csv --model model.json --out scores.csv",
            run_replay);
    replays();
    text("--model", given_.model, "FILE", "A model from calibrate (default: the built-in one)");
    text("--store", given_.store, "DIR", "Continue this store, or create it (default: keep nothing)");
    writes("the scores");
    text("--summary", given_.summary, "FILE", "Write a summary in JSON");
    reads_lists();
    list("--keep", given_.keep, "COLUMN", "Copy a column into the scores");
    count("--partitions", given_.partitions, 1, Partition::kMost,
          "Score as a cluster of this many would, if each heard of the others a second late");
    count("--top", given_.top, 0, 10'000,
          "Cards to list in the summary, each by its most suspicious charge (default: 20)");

    command("calibrate", "Measure the score's scale and thresholds, and write a model",
            "history.csv --from 2025-03-01 --out model.json", run_calibrate);
    replays();
    text("--from", given_.from, "DATE", "Fit on charges from this time (default: after a warm-up of up to 30 days)");
    text("--until", given_.until, "DATE", "Fit on charges before this time (default: all)");
    text("--out", given_.out, "FILE", "Where to write the model")->required();
    flag("--portable", given_.portable, "Make a model like the built-in one, for other traffic than this");
    flag("--tune", given_.tune, "First search the encoder's and the memory's settings");
    text("--tuned-config", given_.tuned_config, "FILE", "Where to write those (default: beside the model, as .toml)")
        ->needs("--tune");
    text("--means-from", given_.model, "FILE",
         "Centre text as this earlier model does, so that its store needs no re-encoding");

    command("serve", "Score charges over HTTP", "--store cards --model model.json", run_serve);
    needs_store("The store, which is created if need be");
    text("--model", given_.model, "FILE", "A model from calibrate (default: the built-in one)");
    text("--shadow", given_.shadow, "FILE", "A second model, whose answers are recorded and never used");
    text("--listen", given_.listen, "HOST:PORT", "The address (default: 127.0.0.1:8080)");
    joins_cluster();
    text("--hold", given_.hold, "0,4-7", "The partitions that this node keeps (default: all)");
  }

  void add_rules() {
    command("backtest", "Measure what each rule would do, on files or on a store",
            "--store cards --model model.json --config rules.toml", run_backtest);
    replays();
    current_->get_option("files")->required(false);
    text("--store", given_.store, "DIR", "Test on this store's charges and lists, even while it is being served")
        ->excludes("files");
    text("--model", given_.model, "FILE", "A model from calibrate (default: the built-in one)");
    reads_lists();
    text("--from", given_.from, "DATE", "Count charges from this time; earlier ones are only learned");
    text("--until", given_.until, "DATE", "Count charges before this time");
    text("--summary", given_.summary, "FILE", "Write every figure in JSON");

    command("send", "Send files of labels, outcomes or a list's entries to a running service",
            "chargebacks.csv --label fraud --url http://127.0.0.1:8080 --key-file cards.secrets/admin.key", run_send);
    reads_files();
    sets_aside();
    text("--url", given_.url, "URL", "The service")->required();
    text("--key-file", given_.key_file, "FILE",
         "A file whose first line is the key (default: the variable PRECEDENT_KEY)");
    text("--label", given_.label, "LABEL", "fraud or genuine, for every row")
        ->check(CLI::IsMember({"fraud", "genuine"}).description(""));
    text("--list", given_.list, "NAME", "The rows are entries of this list")
        ->excludes("--label")
        ->excludes("--rejects");
    text("--summary", given_.summary, "FILE", "Write what was applied in JSON");
  }

  void add_offline() {
    command("evaluate", "Measure detection on a later period, beside simpler detectors",
            "labelled.csv --summary figures.json --report report.html", run_evaluate);
    replays();
    text("--from", given_.from, "DATE", "Calibrate on charges from this time");
    text("--until", given_.until, "DATE", "And before this; the test starts a label delay later (default: 60% in)");
    text("--test-until", given_.test_until, "DATE", "End the test here (default: at the last charge)");
    text("--summary", given_.summary, "FILE", "Write every figure in JSON");
    text("--report", given_.report, "FILE", "Write a self-contained HTML report");
    list("--score-column", given_.score_columns, "COLUMN", "Also rank by your own scores, higher being worse");
    text("--kind-column", given_.kind_column, "COLUMN", "Break the results down by this column");
    text("--incident-column", given_.incident_column, "COLUMN", "Count the incidents that are caught early")
        ->needs("--kind-column");
    flag("--live-labels", given_.live_labels, "Let the test period's own labels arrive during it");
    flag("--drop-known-cards", given_.drop_known_cards, "Leave a card out once its first fraud would be known");
    flag("--no-ablation", given_.no_ablation, "Skip measuring what each group of signals adds");

    command("breaches", "Find merchants and periods whose customers were defrauded afterwards",
            "labelled.csv --out exposed.csv", run_breaches);
    replays();
    text("--out", given_.out, "FILE", "Write one charge of each card that is still exposed");
    text("--summary", given_.summary, "FILE", "Write the breaches in JSON");

    command("simulate", "Make a population with habits, innocent surprises and fraud",
            "--seed 7 --cards 500 --out charges.csv", run_simulate);
    current_->add_option("--seed", given_.seed, "The same seed gives the same charges (default: 1)")->type_name("N");
    count("--cards", given_.cards, 1, 1'000'000, "Cards (default: 1000)");
    count("--days", given_.days, 1, 3650, "Days (default: 180)");
    text("--start", given_.start, "DATE", "The first day (default: 2025-01-01)");
    flag("--no-coordinates", given_.no_coordinates, "Leave out lat and lon, as most processors do");
    flag("--late-labels", given_.late_labels, "Label only the frauds that are reported, each with its label_time");
    writes("the charges");
  }

  void add_tables() {
    command("compare", "Cross-validate each encoding of any table with each model",
            "houses.csv --target SalePrice --search --report report.html", run_compare);
    reads_tables();
    text("--target", given_.target, "COLUMN", "What to predict")->required();
    text("--task", given_.task, "TASK", "regression or classification (default: by the target's values)")
        ->check(CLI::IsMember({"regression", "classification"}).description(""));
    text("--templates", given_.templates, "FILE", "Rank these templates, one to a line")->excludes("--template");
    flag("--search", given_.search, "Also build a template, by adding and dropping columns");
    count("--folds", given_.folds, 2, 20, "Folds (default: 5)");
    count("--threads", given_.threads, 1, 256, "Threads to use (default: one for each core, up to 8)");
    text("--summary", given_.summary, "FILE", "Write every figure in JSON");
    text("--report", given_.report, "FILE", "Write a self-contained HTML report");

    command("nearest", "List the rows most like a row or a phrase",
            R"(houses.csv --phrase "Neighborhood: StoneBr" --top 5)", run_nearest);
    reads_tables();
    count("--row", given_.row, 1, 1'000'000'000, "The row to match, counting from 1 under the header");
    text("--phrase", given_.phrase, "TEXT", "The phrase to match")->excludes("--row");
    count("--top", given_.top, 1, 1000, "Rows to list (default: 20)");
    writes("the rows");

    command("encode", "Print the vector of each row of any table", "orders.csv --config orders.toml", run_encode);
    reads_files();
    sets_aside();
    text("--model", given_.model, "FILE", "A model, for the means that text is centred on");
    writes("the vectors");
  }

  void add_maintenance() {
    command("export", "Write a store's charges, outcomes and labels for calibrate and replay",
            "--store cards --out history.csv", run_export);
    needs_store();
    writes("them");

    command("backup", "Copy a store, even while it is being served", "--store cards --out cards-monday", run_backup);
    needs_store();
    text("--out", given_.out, "DIR", "The backup, a new folder")->required();

    command("restore", "Make a store from a backup", "cards-monday --store cards --erasures-from cards-friday",
            run_restore);
    text("backup", given_.backup, "DIR", "The backup")->required();
    needs_store("The store to make, a new folder");
    text("--erasures-from", given_.erasures_from, "DIR",
         "Also apply the erasures that a later store or backup records");

    command("verify", "Check every checksum, record and index of a store or backup", "--store cards", run_verify);
    needs_store("The store or backup");

    command("salvage", "Make a damaged store sound again, with all that can be read", "--store cards", run_salvage);
    needs_store("The store, which is not being served, or with --out any store or backup");
    text("--out", given_.out, "DIR", "Make a new store here, and leave the damaged one as it is");
    command("shorten", "Let a store delete what the configuration's shorter retention or max_charges leaves out",
            "--store cards --config shorter.toml", run_shorten);
    needs_store();
    command("reencode", "Convert a store to the configuration's encoder", "--store cards --config new.toml",
            run_reencode);
    needs_store();
    text("--model", given_.model, "FILE", "A model, for the means that text is centred on");

    command("erase", "Erase the cards on standard input, one to a line, from a store that is not being served",
            "--store cards < cards.txt", run_erase);
    needs_store();
  }

  CLI::App app_{"Precedent scores each card charge by how well that card's past reconstructs it.", "precedent"};
  CLI::App* current_ = nullptr;
  std::map<const CLI::App*, Runner> runners_;
  Arguments given_;
};

int fail(const char* cause, int status) {
  static_cast<void>(std::fprintf(stderr, "precedent: %s\n", cause));
  return status;
}

}  // namespace
}  // namespace precedent

// Read by jemalloc. Cards lie all over the heap, and with huge pages each visit to one misses the TLB far less.
const char* malloc_conf = "thp:always,metadata_thp:always,narenas:4";

int main(int argc, char** argv) {
  // A file size limit then fails the write, which is reported, instead of killing the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // A store's files, and a service's connections, can pass the usual soft limit.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    return precedent::CommandLine().run(argc, argv);
  } catch (const precedent::DamageError& error) {
    precedent::fail(error.what(), 1);
    return precedent::fail("`precedent salvage` keeps all that can still be read. A backup may have the rest", 1);
  } catch (const precedent::InputError& error) {
    return precedent::fail(error.what(), 2);
  } catch (const std::exception& error) {
    return precedent::fail(error.what(), 1);
  }
}
