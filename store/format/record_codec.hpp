#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/record.hpp"
#include "store/format/bytes.hpp"

// Records as bytes. A record's card and sequence number are in its key, and are not written.
namespace precedent::codec {

// No accepted time is further from 1970 than this.
inline constexpr int64_t kMaxTimeMs = int64_t{1} << 50;

void write(Writer& out, const Charge& charge);
void write(Writer& out, const std::vector<FollowUp>& follow_ups);

// These reuse the memory of what they fill.
void read(Reader& in, Charge& charge);
void read(Reader& in, std::vector<FollowUp>& follow_ups);

std::string encode_record(const Record& record);
Record decode_record(std::string_view bytes, const CardKey& card, uint64_t sequence);

}  // namespace precedent::codec
