#include "engine/io/direct_file.h"

#include <fcntl.h>
#include <liburing.h>
#include <unistd.h>

#include <cstring>
#include <exception>

#include "engine/error.h"

namespace engine::io {

DirectFile::DirectFile(const std::string& path) : path_(path), size_(InputFile(path).size()), fd_(path, O_RDONLY) {
  if (fcntl(fd_.get(), F_SETFL, O_DIRECT) != 0)
    Refuse(Fault::kUnavailable, "the file system of {} has no O_DIRECT", path);
}

Read DirectFile::Rest(const Read& read, std::int64_t result) const {
  if (result < 0)
    Refuse(Fault::kIo, "cannot read {} at {}: {}", path_, read.offset, std::strerror(static_cast<int>(-result)));
  const auto done = static_cast<std::uint64_t>(result);
  const bool last_block = read.offset + done == size_ && read.target.size() - done < kDirectAlignment;
  if (done == read.target.size() || last_block) return {};
  if (done == 0 || done % kDirectAlignment != 0) {
    Refuse(Fault::kTruncated, "a short read of {}: it ends at {}", path_, read.offset + done);
  }
  return {read.offset + done, read.target.subspan(done)};
}

void DirectFile::ReadOne(const Read& read) const {
  for (Read rest = read; !rest.target.empty();) {
    const ssize_t result = pread(fd_.get(), rest.target.data(), rest.target.size(), static_cast<off_t>(rest.offset));
    if (result >= 0 || errno != EINTR) rest = Rest(rest, result < 0 ? -errno : result);
  }
}

ReadQueue::ReadQueue(const DirectFile& file, unsigned depth) : file_(file), depth_(depth) {
  auto ring = std::make_unique<io_uring>();
  if (const int error = io_uring_queue_init(depth, ring.get(), 0); error < 0) {
    Refuse(Fault::kUnavailable, "this kernel lacks or forbids io_uring: {}", std::strerror(-error));
  }
  ring_.reset(ring.release(), [](io_uring* open) {
    io_uring_queue_exit(open);
    delete open;
  });
}

void ReadQueue::ReadAll(std::span<const Read> reads) {
  std::exception_ptr failure;
  std::size_t sent = 0;
  for (std::size_t done = 0; done < sent || (sent < reads.size() && !failure);) {
    for (; sent < reads.size() && sent - done < depth_ && !failure; ++sent) {
      io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
      io_uring_prep_read(entry, file_.fd_.get(), reads[sent].target.data(), reads[sent].target.size(),
                         reads[sent].offset);
      entry->user_data = sent;
    }
    if (const int error = io_uring_submit_and_wait(ring_.get(), 1); error < 0 && error != -EINTR && error != -EAGAIN) {
      Refuse(Fault::kIo, "io_uring failed: {}", std::strerror(-error));
    }
    for (io_uring_cqe* answer = nullptr; io_uring_peek_cqe(ring_.get(), &answer) == 0; ++done) {
      try {
        file_.ReadOne(file_.Rest(reads[answer->user_data], answer->res));
      } catch (const Error&) {
        failure = std::current_exception();  // The kernel still writes to the other targets.
      }
      io_uring_cqe_seen(ring_.get(), answer);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace engine::io
