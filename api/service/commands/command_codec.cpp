#include "api/service/commands/command_codec.hpp"

#include <utility>

#include "store/disk/list_table.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
namespace {

using Task = Command::Task;

void write_operation(Writer& out, const Operation& operation) {
  out.integer(operation.author.time_ms);
  for (const std::string* text : {&operation.author.name, &operation.description, &operation.action, &operation.list})
    out.text(*text);
  for (const CardKeys* card : {&operation.card, &operation.replacement}) {
    out.fixed(card->standard);
    out.array(card->possible);
  }
  out.flag(operation.is_first_step);
  out.count(operation.changes.size());
  for (const ListChange& change : operation.changes) {
    out.fixed(change.group);
    out.text(change.entry ? encode_list_entry(*change.entry) : "");
  }
}

Operation read_operation(Reader& in) {
  Operation operation;
  operation.author.time_ms = in.integer();
  for (std::string* text : {&operation.author.name, &operation.description, &operation.action, &operation.list})
    *text = in.text();
  for (CardKeys* card : {&operation.card, &operation.replacement}) {
    card->standard = in.fixed<CardKey>();
    card->possible = in.array<CardKey>();
  }
  operation.is_first_step = in.flag();
  operation.changes.resize(in.length());
  for (ListChange& change : operation.changes) {
    change.group = in.fixed<Grouping::Group>();
    if (const std::string_view entry = in.text(); !entry.empty()) change.entry = decode_list_entry(entry);
  }
  return operation;
}

void write_scored(Writer& out, const Event& event) {
  const Charge& charge = event.record.charge;
  out.fixed(charge.card);
  codec::write(out, charge);
  out.count(charge.embeddings.by_column.size());
  for (const std::vector<float>& embedding : charge.embeddings.by_column) out.array(embedding);
  out.count(charge.originals.tags.size());
  for (const auto& [name, tag] : charge.originals.tags) {
    out.text(name);
    out.fixed(tag);
  }
  out.flag(event.any_time);
  out.flag(event.is_erased_elsewhere);
  out.flag(event.named_card.has_value());
  if (event.named_card) out.fixed(*event.named_card);
}

void read_scored(Reader& in, Event& event) {
  Charge& charge = event.record.charge;
  charge.card = in.fixed<CardKey>();
  codec::read(in, charge);
  charge.embeddings.by_column.resize(in.length());
  for (std::vector<float>& embedding : charge.embeddings.by_column) embedding = in.array<float>();
  charge.originals.tags.resize(in.length());
  for (auto& [name, tag] : charge.originals.tags) {
    name = in.text();
    tag = in.fixed<uint64_t>();
  }
  event.any_time = in.flag();
  event.is_erased_elsewhere = in.flag();
  if (in.flag()) event.named_card = in.fixed<CardKey>();
}

void write_event(Writer& out, const Event& event) {
  out.count(static_cast<uint64_t>(event.kind));
  if (event.is_operation()) return write_operation(out, *event.operation);
  out.integer(event.record.arrived_ms);
  out.text(event.masked_id);
  if (event.is_scored()) return write_scored(out, event);
  out.text(event.record.charge.id);
  out.integer(event.wait_until_ms);
  out.flag(event.names_clearing);
  codec::write(out, std::vector{event.follow_up});
  out.flag(event.follow_up.untimed);
}

// `rulebook` is for a reload.
void read_event(Reader& in, Event& event, const std::shared_ptr<const Rulebook>& rulebook) {
  event.kind = static_cast<Event::Kind>(in.count(static_cast<uint64_t>(Event::Kind::kTurnOnCounters)));
  if (event.is_operation()) {
    Operation operation = read_operation(in);
    operation.rulebook = rulebook;
    event.operation = std::make_shared<Operation>(std::move(operation));
    return;
  }
  event.record.arrived_ms = in.integer();
  event.masked_id = in.text();
  if (event.is_scored()) return read_scored(in, event);
  event.record.charge.id = in.text();
  event.wait_until_ms = in.integer();
  event.names_clearing = in.flag();
  std::vector<FollowUp> one;
  codec::read(in, one);
  if (one.size() != 1) throw DamageError("an event has no follow-up");
  event.follow_up = std::move(one.front());
  event.follow_up.untimed = in.flag();
}

}  // namespace

void write_command(Writer& out, const Command& command) {
  out.count(static_cast<uint64_t>(command.task));
  out.integer(command.time_ms);
  if (command.webhook) out.text(command.webhook->encode());
  if (command.change) {
    command.change->source.write(out);
    out.text(command.change->rules.encode());
  }
  out.count(command.events.size());
  for (const Event& event : command.events) write_event(out, event);
  out.count(command.old_names.size());
  for (const OldNames& names : command.old_names) {
    out.array(names.cards);
    out.text(names.unmasked_id);
  }
}

Command read_command(Reader& in, FunctionRef<Rulebook(const RulebookChange&)> load) {
  Command command{.task = static_cast<Task>(in.count(static_cast<uint64_t>(Task::kDropLapsed))),
                  .time_ms = in.integer()};
  if (command.task == Task::kWebhook || command.task == Task::kLateWebhook) {
    WebhookCharge request = WebhookCharge::decode(in.text());
    if (command.task == Task::kWebhook) request.approved.reset();
    command.webhook = std::make_shared<WebhookCharge>(std::move(request));
  }
  std::shared_ptr<const Rulebook> rulebook;
  if (command.task == Task::kRulebook) {
    command.change =
        std::make_shared<RulebookChange>(RulebookChange{RulebookSource::read(in), RuleVersion::decode(in.text())});
    rulebook = std::make_shared<Rulebook>(load(*command.change));
  }
  command.events.resize(in.length());
  for (Event& event : command.events) read_event(in, event, rulebook);
  command.old_names.resize(in.length());
  for (OldNames& names : command.old_names) {
    names.cards = in.array<CardKey>();
    names.unmasked_id = in.text();
  }
  return command;
}

}  // namespace precedent
