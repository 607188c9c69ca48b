#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <string>

#include "tests/support/charges.hpp"

int main(int argc, char** argv) {
  // RapidCheck is seeded, unless the caller asks for other cases.
  const std::string parameters = "seed=1 max_success=" + std::to_string(precedent::test::rounds(200));
  ::setenv("RC_PARAMS", parameters.c_str(), 0);
  return Catch::Session().run(argc, argv);
}
