#include "api/service/forms/requests.hpp"

#include <cmath>
#include <string_view>

#include <nlohmann/json.hpp>

#include "api/service/processors/processors.hpp"
#include "engine/base/errors.hpp"
#include "engine/encode/encoder.hpp"
#include "store/format/record_codec.hpp"
#include "tests/fuzz/target.hpp"

namespace precedent::fuzz {

void run(std::string_view input) {
  static Encoder encoder({});
  if (input.starts_with('/')) {
    try {
      require(!Target::parse(input).path.empty());
    } catch (const Problem& problem) {
      require(problem.response().status == 400);
    }
    return;
  }
  const Json body = parse_json(input);
  const Request request{"POST", "/", {{"webhook-timestamp", "1735689600"}}, ""};
  Record record;
  if (body.contains("label")) {
    record.follow_ups = {read_label_request(body, {}).second};
  } else if (body.contains("outcome")) {
    record.follow_ups = {read_outcome_request(body, {}).second};
  } else if (body.contains("type") || body.contains("token")) {
    const Processor& processor = body.contains("type") ? kStripe : kLithic;
    for (const ProcessorReport& report : processor.read_event(body)) {
      if (!record.is_full()) record.follow(report.follow_up);
    }
    require(record.standing().amount.value_or(Amount{}).ticks >= 0);
    if (record.follow_ups.empty()) record.charge = processor.read(request, body).value_or(Authorisation()).charge;
  } else {
    record.charge = read_charge(body, {}).first;
  }
  // Whatever is accepted must encode, and must come back from the store.
  for (const float component : encoder.encode(record.charge)) require(std::isfinite(component));
  try {
    require(codec::decode_record(codec::encode_record(record), {}, 0).charge == record.charge);
  } catch (const StoreError&) {
    require(false);
  }
}

}  // namespace precedent::fuzz
