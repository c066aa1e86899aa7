#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace rdmasim::sim {

namespace detail {

template <class T>
struct TaskValue {
  void return_value(T result) { value.emplace(std::move(result)); }
  std::optional<T> value;
};

template <>
struct TaskValue<void> {
  void return_void() {}
};

}  // namespace detail

// A call that takes virtual time, such as a verb that waits for firmware. It runs at once, up to its first
// wait; destroying it abandons it there.
//
// g++ 12 destroys braced temporaries inside a co_await expression twice, and evaluates a co_await under
// `?:`, `&&` or `||` unconditionally. Name the arguments, and await in a statement of its own.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type;  // NOLINT(readability-identifier-naming): the language fixes the name
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle finished) noexcept { return finished.promise().caller; }
  };

  struct promise_type : detail::TaskValue<T> {  // NOLINT(readability-identifier-naming)
    // Without these, g++ 12 does not tell the allocator a frame's size when it frees it.
    static void* operator new(std::size_t size) { return std::allocator<char>().allocate(size); }
    static void operator delete(void* frame, std::size_t size) {
      std::allocator<char>().deallocate(static_cast<char*>(frame), size);
    }

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { exception = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr exception;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool done() const { return handle_.done(); }

  // The value of a task that is done, or its exception.
  T result() {
    if (handle_.promise().exception) std::rethrow_exception(handle_.promise().exception);
    if constexpr (!std::is_void_v<T>) return std::move(*handle_.promise().value);
  }

  bool await_ready() const { return done(); }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() { return result(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace rdmasim::sim
