#pragma once

#include "ir/location.h"

#include <stdexcept>

namespace ws {

/// A fault in the user's program.
class CompileError : public std::runtime_error {
public:
  CompileError(Location location, const std::string& problem, const std::string& remedy)
      : std::runtime_error(problem + quote(location) + "\n" + remedy),
        location_(std::move(location)), problem_(problem), remedy_(remedy) {}

  const Location& location() const { return location_; }

  CompileError called_from(const Location& caller) const {
    return {ws::called_from(location_, caller), problem_, remedy_};
  }

private:
  Location location_;
  std::string problem_;
  std::string remedy_;
};

/// A fault in Warpsmith.
class InternalError : public std::logic_error {
public:
  explicit InternalError(const std::string& problem)
      : std::logic_error("internal error in Warpsmith, please report it: " + problem) {}
};

} // namespace ws
