#include "witness/protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "support/text.h"

namespace onnxwhy {
namespace {

constexpr size_t kMostNoiseBytes = 64 << 10;  // far more than a login banner

void wait_forever(int descriptor, short events) {
  pollfd watched{.fd = descriptor, .events = events};
  poll(&watched, 1, -1);
}

}  // namespace

Channel::Channel(int input, int output, Wait wait)
    : input_(input), output_(output), wait_(wait ? std::move(wait) : wait_forever) {}

void Channel::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    ssize_t done = ::send(output_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (done < 0 && errno == ENOTSOCK) done = ::write(output_, bytes.data(), bytes.size());
    if (done >= 0) {
      bytes = bytes.subspan(done);
    } else if (errno == EAGAIN) {
      wait_(output_, POLLOUT);
    } else if (errno != EINTR) {
      throw ChannelClosed();
    }
  }
}

Bytes Channel::take(size_t size) {
  const auto memory = allocate(static_cast<int64_t>(size), 1);
  const std::span whole(static_cast<std::byte*>(memory.get()), size);
  for (auto rest = whole; !rest.empty();) {
    ssize_t done = recv(input_, rest.data(), rest.size(), MSG_DONTWAIT);
    if (done < 0 && errno == ENOTSOCK) done = read(input_, rest.data(), rest.size());
    if (done > 0) {
      rest = rest.subspan(done);
    } else if (done < 0 && errno == EAGAIN) {
      wait_(input_, POLLIN);
    } else if (done == 0 || errno != EINTR) {
      throw ChannelClosed();
    }
  }
  return {memory, whole};
}

void Channel::send(const Message& message) {
  const std::string head = frame_head(to_frame(message));
  write(std::as_bytes(std::span(head)));
  for (const Bytes& blob : message.blobs) write(blob.data);
}

Message Channel::receive() {
  return to_message(read_frame([this](size_t size) { return take(size); }));
}

Message Channel::receive_after_noise() {
  while (!noise_.ends_with(kFrameMagic)) {
    if (noise_.size() > kMostNoiseBytes) {
      fail<ProtocolError>("\"{}...\" and no frame", printable(noise_.substr(0, 40)));
    }
    noise_ += take(1).text();
  }
  noise_.clear();
  return to_message(read_frame_after_magic([this](size_t size) { return take(size); }));
}

}  // namespace onnxwhy
