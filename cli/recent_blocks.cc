// mimalloc goes through all of a page before it reuses a freed block. A short run, which makes hundreds of
// coroutine frames and small vectors, would therefore always get cold memory. So each thread keeps the few
// blocks of each size that it freed last. They stay mimalloc's, and any of them may be given to mi_free.
#include <mimalloc.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace {

constexpr std::size_t kGrain = 16;
constexpr std::size_t kLargestKept = 2048;
constexpr std::uint32_t kMostKeptOfASize = 64;

struct FreeBlock {
  FreeBlock* next;
};

struct Stack {
  FreeBlock* top;
  std::size_t depth;
};

constinit thread_local std::array<Stack, kLargestKept / kGrain + 1> recent_blocks{};

// Rounded as mimalloc does, to four sizes between two powers of two.
constexpr std::size_t block_size_for(std::size_t size) {
  std::size_t step = kGrain;
  while (size > 8 * step) step *= 2;
  return size == 0 ? kGrain : (size + step - 1) & ~(step - 1);
}

constexpr auto kStackOfGrains = [] {
  std::array<std::uint8_t, kLargestKept / kGrain + 1> stacks{};
  for (std::size_t i = 0; i < stacks.size(); ++i)
    stacks[i] = static_cast<std::uint8_t>(block_size_for(i * kGrain) / kGrain);
  return stacks;
}();

std::size_t stack_for(std::size_t size) {
  return kStackOfGrains[(size + kGrain - 1) / kGrain];
}

void keep_or_free(void* block, std::size_t stack) {
  auto& [top, depth] = recent_blocks[stack];
  if (depth == kMostKeptOfASize) return mi_free(block);
  ++depth;
  top = new (block) FreeBlock{top};
}

// mi_new would abort, since Debian builds mimalloc as C.
void* granted(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(std::size_t size) {
  if (size > kLargestKept) return granted(mi_malloc(size));
  const std::size_t stack = stack_for(size);
  auto& [top, depth] = recent_blocks[stack];
  if (depth == 0) return granted(mi_malloc(stack * kGrain));
  --depth;
  return std::exchange(top, top->next);
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return mi_malloc(size > kLargestKept ? size : stack_for(size) * kGrain);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  return granted(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

void* operator new[](std::size_t size) {
  return operator new(size);
}

void operator delete(void* block, std::size_t size) noexcept {
  if (block == nullptr || size > kLargestKept) return mi_free(block);
  keep_or_free(block, stack_for(size));
}

void operator delete(void* block) noexcept {
  const std::size_t size = mi_usable_size(block);
  if (size < kGrain || size > kLargestKept) return mi_free(block);
  keep_or_free(block, size / kGrain);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  mi_free(block);
}

void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  mi_free(block);
}

void operator delete[](void* block) noexcept {
  operator delete(block);
}

void operator delete[](void* block, std::size_t /*size*/) noexcept {
  operator delete(block);
}
