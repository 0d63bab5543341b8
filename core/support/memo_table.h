#pragma once

#include <map>
#include <mutex>

namespace reachflow {

/// A thread-safe map whose values are computed on first use.
template <class Key, class Value>
class MemoTable {
 public:
  /// `make_value` must not use this table. The reference is valid for the lifetime of the table.
  template <class Factory>
  const Value& get_or_compute(const Key& key, Factory make_value) const {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found != values_.end() ? found->second
                                  : values_.emplace(key, make_value()).first->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Value> values_;
};

}  // namespace reachflow
