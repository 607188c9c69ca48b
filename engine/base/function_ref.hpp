#pragma once

#include <type_traits>
#include <utility>

namespace precedent {

template <class Signature>
class FunctionRef;

// A borrowed callable, for parameters on paths that must not allocate. It must not outlive the call.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Arguments...>
  FunctionRef(const Callable& callable)
      // NOLINTNEXTLINE(performance-unnecessary-value-param): they are forwarded.
      : target_(&callable), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(target_, std::forward<Arguments>(arguments)...); }

 private:
  const void* target_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace precedent
