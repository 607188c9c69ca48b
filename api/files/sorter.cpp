#include "api/files/sorter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr size_t kBufferBytes = 1 << 16;
constexpr size_t kHeaderBytes = sizeof(Sorter::Key) + sizeof(uint32_t);

}  // namespace

void Sorter::add(Key key, std::string_view value) {
  items_.push_back({key, static_cast<uint32_t>(values_.size()), static_cast<uint32_t>(value.size())});
  values_ += value;
  if (values_.size() + items_.size() * sizeof(Item) >= memory_bytes_) close_run(true);
}

void Sorter::close_run(bool spill) {
  if (!std::ranges::is_sorted(items_, {}, &Item::key)) std::ranges::sort(items_, {}, &Item::key);
  if (spill && !spill_) spill_ = nameless_file();
  uint64_t end = run_ends_.empty() ? 0 : run_ends_.back();
  Writer out(only_run_);
  for (const Item& item : items_) {
    out.fixed(item.key);
    out.fixed(item.size);
    out.raw(values_.data() + item.offset, item.size);
    if (!spill || (only_run_.size() < 4 * kBufferBytes && &item != &items_.back())) continue;
    write_all(spill_, only_run_, "a temporary file in TMPDIR");
    end += only_run_.size();
    only_run_.clear();
  }
  if (spill) run_ends_.push_back(end);
  items_.clear();
  values_.clear();
}

void Sorter::finish() {
  close_run(!run_ends_.empty());
  items_.shrink_to_fit();
  values_.shrink_to_fit();
}

Sorter::Cursor::Cursor(const Sorter& sorter) : sorter_(sorter) {
  uint64_t start = 0;
  for (const uint64_t end : sorter.run_ends_) runs_.push_back({std::exchange(start, end), end});
  if (runs_.empty()) runs_.push_back({.unread = sorter.only_run_});
  for (Run& run : runs_) {
    if (advance(run)) heap_.push_back(&run);
  }
  std::ranges::make_heap(heap_, std::greater<>(), &Run::key);
}

void Sorter::Cursor::buffer(Run& run, size_t bytes) const {
  if (run.unread.size() >= bytes) return;
  run.buffer.erase(0, run.buffer.size() - run.unread.size());
  const size_t kept = run.buffer.size();
  const size_t wanted = std::min<uint64_t>(std::max(bytes, kBufferBytes), run.end - run.offset);
  run.buffer.resize(kept + wanted);
  if (::pread(sorter_.spill_.get(), run.buffer.data() + kept, wanted, static_cast<off_t>(run.offset)) !=
      static_cast<ssize_t>(wanted)) {
    throw std::runtime_error("cannot read a temporary file back: " + last_error());
  }
  run.offset += wanted;
  run.unread = run.buffer;
}

bool Sorter::Cursor::advance(Run& run) const {
  if (run.unread.empty() && run.offset == run.end) return false;
  buffer(run, kHeaderBytes);
  Reader header(run.unread);
  run.key = header.fixed<Key>();
  const auto size = header.fixed<uint32_t>();
  buffer(run, kHeaderBytes + size);
  run.value = run.unread.substr(kHeaderBytes, size);
  run.unread.remove_prefix(kHeaderBytes + size);
  return true;
}

void Sorter::Cursor::next() {
  std::ranges::pop_heap(heap_, std::greater<>(), &Run::key);
  if (!advance(*heap_.back())) return heap_.pop_back();
  std::ranges::push_heap(heap_, std::greater<>(), &Run::key);
}

}  // namespace precedent
