#include "tests/support/faulty_disk.hpp"

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

namespace precedent::test {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

struct FaultyDisk::State {
  IOStatus spend() {
    if (operations_left-- > 0) return IOStatus::OK();
    return fault == Fault::kNoSpace ? IOStatus::NoSpace("the test's disk is full")
                                    : IOStatus::IOError("the test's disk failed");
  }

  std::atomic<int64_t> operations_left = INT64_MAX;
  std::atomic<Fault> fault = Fault::kIoError;
  std::mutex mutex;
  std::map<std::string, uint64_t> synced_bytes;
};

namespace {

class FaultyFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  FaultyFile(std::unique_ptr<rocksdb::FSWritableFile> file, std::string name, FaultyDisk::State& state)
      : FSWritableFileOwnerWrapper(std::move(file)), name_(std::move(name)), state_(state) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
    const bool first_to_fail = state_.operations_left == 0;
    IOStatus status = state_.spend();
    if (!status.ok() && !first_to_fail) return status;
    const size_t size = status.ok() ? data.size() : data.size() / 2;
    written_ += size;
    const IOStatus appended = target()->Append({data.data(), size}, options, debug);
    return status.ok() ? appended : status;
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo& /*info*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    IOStatus status = state_.spend();
    const std::lock_guard lock(state_.mutex);
    if (status.ok()) state_.synced_bytes[name_] = written_;
    return status;
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override { return Sync(options, debug); }

 private:
  std::string name_;
  FaultyDisk::State& state_;
  uint64_t written_ = 0;
};

class FaultyFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit FaultyFileSystem(std::shared_ptr<FaultyDisk::State> state)
      : FileSystemWrapper(FileSystem::Default()), state_(std::move(state)) {}

  const char* Name() const override { return "Faulty"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    IOStatus status = state_->spend();
    if (status.ok()) status = target()->NewWritableFile(name, options, file, debug);
    if (!status.ok()) return status;
    *file = std::make_unique<FaultyFile>(std::move(*file), name, *state_);
    const std::lock_guard lock(state_->mutex);
    state_->synced_bytes[name] = 0;
    return status;
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    if (IOStatus status = state_->spend(); !status.ok()) return status;
    const std::lock_guard lock(state_->mutex);
    state_->synced_bytes.erase(to);
    if (auto known = state_->synced_bytes.extract(from)) state_->synced_bytes[to] = known.mapped();
    return target()->RenameFile(from, to, options, debug);
  }

 private:
  std::shared_ptr<FaultyDisk::State> state_;
};

}  // namespace

FaultyDisk::FaultyDisk()
    : state_(std::make_shared<State>()), env_(rocksdb::NewCompositeEnv(std::make_shared<FaultyFileSystem>(state_))) {}

FaultyDisk::~FaultyDisk() = default;

void FaultyDisk::fail_after(int64_t operations, Fault fault) {
  state_->fault = fault;
  state_->operations_left = operations;
}

void FaultyDisk::mend() { state_->operations_left = INT64_MAX; }

void FaultyDisk::lose_power(Random& random) {
  const std::lock_guard lock(state_->mutex);
  for (const auto& [name, synced] : std::exchange(state_->synced_bytes, {})) {
    if (!std::filesystem::exists(name) || std::filesystem::file_size(name) <= synced) continue;
    std::filesystem::resize_file(
        name, synced + (random.chance(0.5) ? 0 : random.below(std::filesystem::file_size(name) - synced + 1)));
  }
  mend();
}

}  // namespace precedent::test
