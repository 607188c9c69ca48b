#include "api/cli/common.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include "api/input/fields/names.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

bool same_file(const std::string& one, const std::string& other) {
  std::error_code missing;
  if (one.empty() || other.empty() || (fs::exists(one, missing) && !fs::is_regular_file(one, missing))) return false;
  return fs::equivalent(one, other, missing) ||
         fs::weakly_canonical(fs::absolute(one), missing) == fs::weakly_canonical(fs::absolute(other), missing);
}

void refuse_overwrites(const Arguments& arguments) {
  std::vector<std::string> taken = arguments.files;
  std::ranges::replace(taken, std::string("-"), std::string("/dev/stdin"));
  taken.insert(taken.end(), {arguments.config, arguments.model, arguments.templates, arguments.key_file});
  for (const std::string& list : arguments.lists) taken.push_back(list.substr(list.find('=') + 1));
  for (const std::string& output :
       {arguments.out, arguments.summary, arguments.report, arguments.rejects, arguments.tuned_config}) {
    if (output.empty() || output == "-") continue;
    if (std::ranges::any_of(taken, [&](const std::string& other) { return same_file(output, other); })) {
      throw InputError(
          fmt::format("{} is also an input or another output of this command, and would be overwritten", output));
    }
    std::error_code missing;
    const auto inside = [&](const fs::path& folder) {
      const fs::path path = fs::weakly_canonical(fs::absolute(output), missing)
                                .lexically_relative(fs::weakly_canonical(fs::absolute(folder), missing));
      return !path.empty() && *path.begin() != "..";
    };
    if (!arguments.store.empty() && (inside(arguments.store) || inside(Secrets(arguments.store, {}).folder()))) {
      throw InputError(fmt::format("{} is inside the store or its keys. Write it somewhere else", output));
    }
    taken.push_back(output);
  }
}

Wanted wanted_with(const Config& config, std::vector<std::string> kept) {
  Wanted wanted = Wanted::by(config);
  wanted.kept = std::move(kept);
  return wanted;
}

}  // namespace

ServiceConfig configure(const Arguments& arguments) {
  refuse_overwrites(arguments);
  ServiceConfig config = load_service_config(arguments.config);
  std::map<std::string, std::vector<std::string>> mapped;
  for (const std::string& map : arguments.maps) {
    const size_t equals = map.find('=');
    if (equals == 0 || equals >= map.size() - 1)
      throw InputError(fmt::format("--map {}: write it as FIELD=COLUMN", map));
    mapped[name_key(map.substr(0, equals))].push_back(map.substr(equals + 1));
  }
  mapped.merge(config.input.columns);
  config.input.columns = std::move(mapped);
  if (!arguments.kafka.empty()) config.kafka.brokers = arguments.kafka;
  if (!arguments.topic.empty()) config.kafka.topic = arguments.topic;
  if (!arguments.snapshots.empty()) config.kafka.snapshots = arguments.snapshots;
  if (arguments.partitions > 0) config.kafka.partitions = arguments.partitions;
  if (!arguments.hold.empty()) config.kafka.hold = arguments.hold;
  if (!arguments.encoding.empty()) config.input.encoding = arguments.encoding;
  if (!arguments.label_delay.empty()) {
    config.input.label_delay_ms = read_duration_ms(arguments.label_delay);
    if (!config.input.label_delay_ms) throw InputError("--label-delay: write a length of time, such as 7d, 36h or 0");
  }
  config.settings.label_delay_ms = config.input.label_delay_ms.value_or(config.settings.label_delay_ms);
  return config;
}

size_t thread_count(const Arguments& arguments) {
  constexpr int kMostByDefault = 8;
  cpu_set_t allowed;
  if (arguments.threads > 0) return arguments.threads;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? static_cast<size_t>(std::min(CPU_COUNT(&allowed), kMostByDefault))
             : 1;
}

std::optional<int64_t> time_flag(const std::string& flag, const std::string& value, const Config& config) {
  if (value.empty()) return std::nullopt;
  if (all_digits(value) && value.size() < 9) throw FieldError(flag, "is not a date. Write it as 2025-03-04");
  return read_time(value, {.zone = config.input.time.zone}, flag).unix_ms;
}

LoadedFiles::LoadedFiles(const Arguments& arguments, const Config& config, std::vector<std::string> kept)
    : bad(arguments.rejects),
      files(arguments.files, config.input, wanted_with(config, std::move(kept))),
      embedding(config.settings.encoder, config.embedder),
      timeline(files,
               {config.settings.encoder,
                random_secret(),
                config.settings.label_delay_ms,
                {},
                nullptr,
                &embedding,
                thread_count(arguments)},
               bad) {
  if (timeline.size() == 0) throw InputError("there are no charges in the files");
}

void finish_rejects(BadRows& bad) {
  bad.finish();
  if (bad.count() > 0) print_note(fmt::format("Bad rows set aside: {}.\n", with_commas(bad.count())));
}

void OptionalOutput::save(std::string_view text) {
  if (!file_) return;
  file_->write(text);
  file_->finish();
}

void print_result(std::string_view text) { AtomicFile::save("/dev/stdout", text, AtomicFile::Readers::kAnyone); }

void print_note(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

ProgressBar::ProgressBar(std::string_view doing) : doing_(doing), shown_(::isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (shown_) print_note("\r\x1b[K");
}

void ProgressBar::show(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  total = std::max<size_t>(total, 1);
  done = std::min(done, total);
  if (!shown_ || std::chrono::steady_clock::now() < next_draw_) return;
  next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  print_note(fmt::format("\r{} [{:<{}}] {:3}%  {} of {}", doing_, std::string(kWidth * done / total, '#'), kWidth,
                         100 * done / total, with_commas(done), with_commas(total)));
}

}  // namespace precedent
