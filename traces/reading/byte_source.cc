#include "traces/reading/byte_source.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "models/base/environment_error.h"
#include "sim/invariant.h"

namespace rdmasim::traces {
namespace {

class OpenFile : sim::Pinned {
 public:
  explicit OpenFile(std::string path)
      : path_(std::move(path)),
        descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(errno);
  }
  ~OpenFile() { close(descriptor_); }

  std::size_t read_into(base::ByteSpan out) const {
    while (true) {
      const ssize_t count = read(descriptor_, out.data(), out.size());
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) fail(errno);
    }
  }

 private:
  [[noreturn]] void fail(int error) const {
    const std::string cause = std::generic_category().message(error);
    if (error == ENOENT || error == EISDIR || error == ENOTDIR || error == ENAMETOOLONG)
      throw BadCapture("cannot read it: " + cause);
    throw base::EnvironmentError(fmt::format("cannot read {}: {}", path_, cause));
  }

  std::string path_;
  int descriptor_;
};

// zlib's own gzread waits for a full buffer, which would hold back a live capture on a pipe.
class Inflater : sim::Pinned {
 public:
  explicit Inflater(ByteSource source) : source_(std::move(source)) {
    std::size_t filled = 0;
    for (std::size_t count = 1; count > 0 && filled < 2; filled += count)
      count = source_(base::ByteSpan(input_).subspan(filled));
    unread_ = base::ByteSpan(input_).first(filled);
    is_gzip_ = filled >= 2 && input_[0] == 0x1f && input_[1] == 0x8b;
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (is_gzip_ && inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() {
    if (is_gzip_) inflateEnd(&stream_);
  }

  std::size_t read_into(base::ByteSpan out) {
    if (is_gzip_) return inflate_into(out);
    if (unread_.empty()) return source_(out);
    const std::size_t count = std::min(out.size(), unread_.size());
    std::copy_n(unread_.begin(), count, out.begin());
    unread_ = unread_.subspan(count);
    return count;
  }

 private:
  std::size_t inflate_into(base::ByteSpan out) {
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<uInt>(out.size());
    while (stream_.avail_out == out.size()) {
      if (is_damaged_) throw BrokenInput("its gzip data is damaged");
      if (unread_.empty()) unread_ = base::ByteSpan(input_).first(source_(input_));
      if (unread_.empty() && is_between_members_) return 0;
      stream_.next_in = unread_.data();
      stream_.avail_in = static_cast<uInt>(unread_.size());
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR && unread_.empty()) throw BrokenInput("its gzip data is cut short");
      unread_ = unread_.last(stream_.avail_in);
      is_between_members_ = status == Z_STREAM_END;
      is_damaged_ = status != Z_OK && !is_between_members_;
      if (is_between_members_) inflateReset(&stream_);
    }
    return out.size() - stream_.avail_out;
  }

  ByteSource source_;
  base::Bytes input_ = base::Bytes(1 << 16);
  base::ByteSpan unread_;
  z_stream stream_{};
  bool is_gzip_ = false;
  bool is_between_members_ = false;
  bool is_damaged_ = false;
};

}  // namespace

ByteSource open_source(const std::string& path) {
  return [file = std::make_shared<OpenFile>(path)](base::ByteSpan out) { return file->read_into(out); };
}

ByteSource source_of(base::ByteView bytes) {
  return [bytes](base::ByteSpan out) mutable {
    const std::size_t count = std::min(out.size(), bytes.size());
    std::copy_n(bytes.begin(), count, out.begin());
    bytes = bytes.subspan(count);
    return count;
  };
}

ByteSource without_gzip(ByteSource source) {
  return [inflater = std::make_shared<Inflater>(std::move(source))](base::ByteSpan out) {
    return inflater->read_into(out);
  };
}

}  // namespace rdmasim::traces
