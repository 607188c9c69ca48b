#include "api/service/kafka/record_works.hpp"

#include <memory>
#include <utility>
#include <variant>

#include "api/service/commands/command_codec.hpp"
#include "api/service/commands/result_codec.hpp"
#include "api/service/commands/rulebooks.hpp"
#include "store/disk/shared_outbox.hpp"

namespace precedent {

namespace {

Work empty_work() {
  Work work;
  work.from_log.emplace();
  return work;
}

// Before its task, whose own changes may depend on it. A first step is not forwarded, but with a task it learns how
// many changes must arrive.
void forward_if_done(Work& work, std::string_view command) {
  const bool is_first_step = work.events.front().operation->is_first_step;
  work.task = [inner = std::move(work.task), bytes = std::string(is_first_step ? "" : command)](
                  Work& own, DiskStore& store, Engine& engine) {
    if (!bytes.empty() && !own.events.empty() && own.events.front().status == Event::Status::kDone)
      store.share(SharedCommand{bytes});
    if (inner) inner(own, store, engine);
  };
}

// After what it already does.
void when_done(Work& work, Done done) {
  if (!work.done) return void(work.done = std::move(done));
  work.done = [first = std::move(work.done), done = std::move(done)](Work& own) {
    first(own);
    done(own);
  };
}

}  // namespace

RecordWorks::RecordWorks(const Node& node, const ResultListeners& listeners, size_t partition, const Database& store)
    : node_(node),
      listeners_(listeners),
      has_rulebook_(partition == 0 || RulebookSource::of(store)),
      received_(ReplicaState::of(store).value_or(ReplicaState()).received) {
  received_.resize(node.options.partitions);
}

std::vector<Work> RecordWorks::of(const Decrypter::Decrypted& record, const RecordHead& head, Reader& body) {
  std::vector<Work> works;
  switch (head.kind) {
    case RecordHead::Kind::kHeartbeat:
      works.push_back(of_heartbeat(body));
      break;
    case RecordHead::Kind::kCommands:
      // Each node would judge them by its own files. Their writer gives them up.
      while (has_rulebook_ && !body.at_end()) works.push_back(of_command(body, false));
      break;
    case RecordHead::Kind::kShared:
      return of_shared(body);
    case RecordHead::Kind::kQuery:
      works.emplace_back(empty_work()).done =
          [&listeners = listeners_, query = std::string(body.rest()),
           asker = Asker{node_of(record.session), record.serial, head.reply_to.value_or(0)}](const Work& work) {
            if (work.stored) listeners.on_query(asker, query);
          };
      return works;
    default:
      break;
  }
  tell_writer(record, head, works);
  return works;
}

Work RecordWorks::of_heartbeat(Reader& body) const {
  Work work = empty_work();
  work.from_log->heartbeat = Heartbeat::read(body);
  // Work with a task is given the digest of the shared changes.
  if (received_.size() > 1) work.task = [](Work& /*own*/, DiskStore& /*store*/, Engine& /*engine*/) {};
  return work;
}

Work RecordWorks::of_command(Reader& in, bool is_forwarded) {
  LogRecord from_log;
  const std::string_view from = in.rest();
  Command command = read_command(in, [&](const RulebookChange& change) {
    has_rulebook_ = true;
    from_log.answers_topic = change.source.answers_topic;
    return load_rulebook(change, node_.config, node_.hashing_key);
  });
  Work work = work_for(std::move(command), node_.effects, {});
  work.from_log = std::move(from_log);
  if (received_.size() == 1 || is_forwarded) return work;
  if (work.events.empty()) {
    work.received = received_;
  } else if (work.events.front().is_operation()) {
    forward_if_done(work, from.substr(0, from.size() - in.rest().size()));
  }
  return work;
}

std::vector<Work> RecordWorks::of_shared(Reader& body) {
  constexpr size_t kMostInOneEvent = 32;  // The store's queue is bounded in events.
  const size_t source = body.count(received_.size() - 1);
  std::vector<Work> works;
  std::vector<SharedChange> changes;
  const auto end_event = [&] {
    if (!changes.empty())
      works.emplace_back(empty_work())
          .events.push_back(Event::of(Event::Kind::kShared,
                                      {.author = {}, .partition = source, .shared = std::exchange(changes, {})}));
  };
  each_new_change(body.rest(), received_[source], [&](SharedChange change) {
    if (const auto* command = std::get_if<SharedCommand>(&change)) {
      end_event();
      Reader in(command->bytes);
      return works.push_back(of_command(in, true));
    }
    changes.push_back(std::move(change));
    if (changes.size() == kMostInOneEvent) end_event();
  });
  end_event();
  if (!works.empty()) works.back().from_log->received = {source, received_[source]};
  return works;
}

void RecordWorks::tell_writer(const Decrypter::Decrypted& record, const RecordHead& head,
                              std::vector<Work>& works) const {
  const ResultListeners& listeners = listeners_;
  if (record.session == listeners.own) {
    for (Work& work : works)
      when_done(work, [&listeners, serial = record.serial](Work& own) { listeners.on_own(serial, own); });
  } else if (head.reply_to) {
    const Asker asker{node_of(record.session), record.serial, *head.reply_to};
    const auto results = std::make_shared<std::string>();
    for (Work& work : works) {
      when_done(work, [&listeners, asker, results, is_last = &work == &works.back()](const Work& own) {
        if (!own.stored) return;
        Writer out(*results);
        write_result(out, own);
        if (is_last) listeners.on_other(asker, *results);
      });
    }
  }
}

}  // namespace precedent
