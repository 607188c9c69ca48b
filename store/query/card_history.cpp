#include "store/query/card_history.hpp"

#include <algorithm>

#include "store/disk/card_links.hpp"
#include "store/disk/record_table.hpp"

namespace precedent {

std::vector<Record> latest_of_card(Database& database, const CardKeys& card, size_t count, uint64_t before) {
  std::vector<Record> latest;
  // A store from before format 3 may hold the card under several spellings, until its next charge merges them.
  for (const CardKey& owner : owners_in(database, card.possible.empty() ? std::vector{card.standard} : card.possible)) {
    size_t left = count;
    const auto add = [&](Record& record) {
      latest.push_back(std::move(record));
      return --left > 0;
    };
    RecordTable(database).each_of_card(owner, add, before);
  }
  std::ranges::sort(latest, std::greater<>(), &Record::sequence);
  latest.resize(std::min(latest.size(), count));
  return latest;
}

std::vector<Record> records_around(Database& database, const Record& record, size_t earlier, size_t later) {
  const std::string prefix = keys::part(keys::space(record.charge.card), keys::Part::kRecord);
  uint64_t last = record.sequence;
  size_t found = 0;
  const auto step = [&](std::string_view key, std::string_view /*value*/) {
    last = keys::number_in(key);
    return ++found <= later;
  };
  database.scan(prefix, step, keys::numbered(prefix, record.sequence));
  return latest_of_card(database, {record.charge.card}, found + earlier, last + 1);
}

}  // namespace precedent
