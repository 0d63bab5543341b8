#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace reachflow {

/// A value that is computed once, on first access, by the accessing thread.
template <class T>
class LazyValue {
 public:
  explicit LazyValue(std::function<T()> factory) : state_(std::make_unique<SharedState>()) {
    state_->factory = std::move(factory);
  }

  const T& operator*() const {
    std::call_once(state_->once_flag, [&] { state_->value.emplace(state_->factory()); });
    return *state_->value;
  }
  const T* operator->() const { return &**this; }

 private:
  struct SharedState {
    std::function<T()> factory;
    std::once_flag once_flag;
    std::optional<T> value;
  };

  std::unique_ptr<SharedState> state_;
};

}  // namespace reachflow
