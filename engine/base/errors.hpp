#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace precedent {

// The caller's mistake: exit status 2, or a 4xx. Every other exception is the program's own failure.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A mistake in one named field. The input layer adds where it was: a file's line, or a request's key.
class FieldError : public InputError {
 public:
  FieldError(std::string field, std::string cause)
      : InputError(field + ": " + cause), field_(std::move(field)), cause_(std::move(cause)) {}

  const std::string& field() const { return field_; }
  const std::string& cause() const { return cause_; }

 private:
  std::string field_;
  std::string cause_;
};

// The store could not read or write, or found damage. Nothing since its last commit may be acknowledged.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Some stored bytes are not those that were written. The rest of the store can still be read and written.
class DamageError : public StoreError {
 public:
  using StoreError::StoreError;
};

}  // namespace precedent
