#pragma once

#include "api/service/service.hpp"

namespace precedent {

// Finds a request's route, checks its key, runs it, and counts it in the metrics.
void route(Service& service, Request request, Reply reply);

}  // namespace precedent
