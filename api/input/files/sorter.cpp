#include "api/input/files/sorter.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr size_t kBufferBytes = 1 << 16;
constexpr size_t kHeaderBytes = sizeof(Sorter::Key) + sizeof(uint32_t);

}  // namespace

void Sorter::add(Key key, std::string_view value) {
  items_.push_back({key, static_cast<uint32_t>(values_.size()), static_cast<uint32_t>(value.size())});
  values_ += value;
  if (values_.size() + items_.size() * sizeof(Item) >= memory_bytes_) close_chunk(true);
}

void Sorter::close_chunk(bool spill) {
  if (!std::ranges::is_sorted(items_, {}, &Item::key)) std::ranges::sort(items_, {}, &Item::key);
  if (spill && !spill_) spill_ = nameless_file();
  uint64_t end = chunk_ends_.empty() ? 0 : chunk_ends_.back();
  Writer out(only_chunk_);
  for (const Item& item : items_) {
    out.fixed(item.key);
    out.fixed(item.size);
    out.raw(values_.data() + item.offset, item.size);
    if (!spill || (only_chunk_.size() < 4 * kBufferBytes && &item != &items_.back())) continue;
    write_all(spill_, only_chunk_, "a temporary file in TMPDIR");
    end += only_chunk_.size();
    only_chunk_.clear();
  }
  if (spill) chunk_ends_.push_back(end);
  items_.clear();
  values_.clear();
}

void Sorter::finish() {
  close_chunk(!chunk_ends_.empty());
  items_.shrink_to_fit();
  values_.shrink_to_fit();
}

Sorter::Cursor::Cursor(const Sorter& sorter) : sorter_(sorter) {
  uint64_t start = 0;
  for (const uint64_t end : sorter.chunk_ends_) chunks_.push_back({std::exchange(start, end), end});
  if (chunks_.empty()) chunks_.push_back({.unread = sorter.only_chunk_});
  for (Chunk& chunk : chunks_) {
    if (advance(chunk)) heap_.push_back(&chunk);
  }
  std::ranges::make_heap(heap_, std::greater<>(), &Chunk::key);
}

void Sorter::Cursor::buffer(Chunk& chunk, size_t bytes) const {
  if (chunk.unread.size() >= bytes) return;
  chunk.buffer.erase(0, chunk.buffer.size() - chunk.unread.size());
  const size_t kept = chunk.buffer.size();
  const size_t wanted = std::min<uint64_t>(std::max(bytes, kBufferBytes), chunk.end - chunk.offset);
  chunk.buffer.resize(kept + wanted);
  if (::pread(sorter_.spill_.get(), chunk.buffer.data() + kept, wanted, static_cast<off_t>(chunk.offset)) !=
      static_cast<ssize_t>(wanted)) {
    throw std::runtime_error("cannot read a temporary file back: " + last_error());
  }
  chunk.offset += wanted;
  chunk.unread = chunk.buffer;
}

bool Sorter::Cursor::advance(Chunk& chunk) const {
  if (chunk.unread.empty() && chunk.offset == chunk.end) return false;
  buffer(chunk, kHeaderBytes);
  Reader header(chunk.unread);
  chunk.key = header.fixed<Key>();
  const auto size = header.fixed<uint32_t>();
  buffer(chunk, kHeaderBytes + size);
  chunk.value = chunk.unread.substr(kHeaderBytes, size);
  chunk.unread.remove_prefix(kHeaderBytes + size);
  return true;
}

void Sorter::Cursor::next() {
  std::ranges::pop_heap(heap_, std::greater<>(), &Chunk::key);
  if (!advance(*heap_.back())) return heap_.pop_back();
  std::ranges::push_heap(heap_, std::greater<>(), &Chunk::key);
}

}  // namespace precedent
