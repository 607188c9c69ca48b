#include "api/service/fallback_queue.hpp"

#include <utility>

#include <nlohmann/json.hpp>

#include "api/service/commands/webhook_work.hpp"
#include "api/service/http/log.hpp"
#include "api/service/service.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/invariant.hpp"

namespace precedent {
namespace {

// At some 250 bytes each, this is hours of a busy service's traffic, and the reserve is a tenth of it.
constexpr size_t kMostFallbacks = 1 << 20;
constexpr size_t kReservedBytes = 32 << 20;

constexpr size_t kMostLearning = 256;  // So that catching up never fills the store's queue.
constexpr size_t kWorthRewriting = 4096;
constexpr int64_t kRetryMs = 100;

void log_not_stored(const std::string& cause) { log_event(Level::kError, "webhook_not_stored", {{"cause", cause}}); }

std::vector<std::string> records_from(const std::map<uint64_t, std::string>& charges, uint64_t number) {
  std::vector<std::string> records;
  for (auto at = charges.lower_bound(number); at != charges.end(); ++at) records.push_back(at->second);
  return records;
}

}  // namespace

FallbackQueue::FallbackQueue(Service& service, const std::filesystem::path& store)
    : service_(service), path_(fallback_journal_in(store)), journal_(path_, kReservedBytes) {}

FallbackQueue::~FallbackQueue() {
  pool_.reset();
  try {
    if (saved_until_ < next_number_) journal_.append(records_from(charges_, saved_until_));
  } catch (const StoreError& error) {
    log_not_stored(error.what());
  }
}

void FallbackQueue::resume(const std::function<void(const WebhookCharge&)>& visit) {
  for (std::string& record : Journal::read(path_)) {
    visit(WebhookCharge::decode(record));
    waiting_.insert(next_number_);
    charges_.emplace(next_number_++, std::move(record));
  }
  saved_until_ = next_number_;
  // The space is reserved now, because by the time that it is needed the disk may be full.
  if (!service_.config().webhooks.empty()) journal_.append({});
  service_.loop().post([this] { learn_next(); });
}

void FallbackQueue::add(const WebhookCharge& charge, std::function<void()> saved) {
  if (size() >= kMostFallbacks) {
    log_not_stored("too many are waiting");
    return saved();
  }
  waiting_.insert(next_number_);
  charges_.emplace(next_number_++, charge.encode());
  told_by_next_write_.push_back(std::move(saved));
  write_next();
  learn_next();
}

void FallbackQueue::drop_erased() {
  must_rewrite_ = must_rewrite_ || obsolete_ > 0;
  waiting_.merge(blocked_);
  write_next();
  learn_next();
}

void FallbackQueue::learn_next() {
  while (!retry_is_set_ && !waiting_.empty() && learning_ < kMostLearning)
    learn(waiting_.extract(waiting_.begin()).value());
}

void FallbackQueue::learn(uint64_t number) {
  const WebhookCharge request = WebhookCharge::decode(charges_.at(number));
  try {
    service_.encoder().check(request.charge);
  } catch (const FieldError& error) {  // The store has been re-encoded since.
    blocked_.insert(number);
    return log_not_stored(error.what());
  }
  ++learning_;
  service_.submit(command_for(request), [this, number](const Work& done) {
    --learning_;
    if (!done.stored) {
      waiting_.insert(number);
      return retry_later();
    }
    const Event::Status status = done.events.empty() ? Event::Status::kErased : done.events.front().status;
    if (status == Event::Status::kConflict) log_not_stored("its id is another charge's");
    must_rewrite_ = must_rewrite_ || status == Event::Status::kErased;
    if (done.damaged || status == Event::Status::kDamaged) {
      blocked_.insert(number);
    } else {
      remove(number);
    }
    write_next();
    learn_next();
  });
}

void FallbackQueue::remove(uint64_t number) {
  charges_.erase(number);
  ++obsolete_;
}

void FallbackQueue::write_next() {
  if (is_writing_) return;
  const bool has_new = saved_until_ < next_number_;
  const bool is_worth_it = size() == blocked_.size() || obsolete_ > size() + kWorthRewriting;
  // An append comes first, since a reply waits for it, and it alone has room on a full disk.
  const bool rewrite = !has_new && obsolete_ > 0 && (must_rewrite_ || is_worth_it);
  if (!has_new && !rewrite) return;
  is_writing_ = true;
  saving_until_ = next_number_;
  told_by_this_write_ = std::exchange(told_by_next_write_, {});
  if (rewrite) {
    obsolete_ = 0;
    must_rewrite_ = false;
  }
  const bool started = pool_->offer([this, rewrite, records = records_from(charges_, rewrite ? 0 : saved_until_)] {
    std::string failure;
    try {
      rewrite ? journal_.replace(records) : journal_.append(records);
    } catch (const StoreError& error) {
      failure = error.what();
    }
    service_.loop().post([this, rewrite, failure] { end_write(rewrite, failure); });
  });
  invariant(started, "one write at a time goes to the journal");
}

void FallbackQueue::end_write(bool was_rewrite, const std::string& failure) {
  is_writing_ = false;
  for (const std::function<void()>& saved : std::exchange(told_by_this_write_, {})) saved();
  const bool is_news = std::exchange(last_failure_, failure) != failure;
  if (failure.empty()) {
    saved_until_ = saving_until_;
    return write_next();
  }
  if (is_news) log_event(Level::kError, "fallback_journal_failed", {{"cause", failure}});
  obsolete_ += static_cast<size_t>(was_rewrite);
  must_rewrite_ = must_rewrite_ || was_rewrite;
  retry_later();
}

void FallbackQueue::retry_later() {
  if (std::exchange(retry_is_set_, true)) return;
  service_.loop().after(kRetryMs, [this] {
    retry_is_set_ = false;
    write_next();
    learn_next();
  });
}

}  // namespace precedent
