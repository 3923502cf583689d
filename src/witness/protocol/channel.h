#pragma once

#include <functional>
#include <string>

#include "witness/protocol/message.h"

namespace onnxwhy {

/// The other side has gone.
class ChannelClosed : public Error {
 public:
  ChannelClosed() : Error("the connection closed") {}
};

/// Messages over a pair of descriptors, which it does not own.
class Channel {
 public:
  /// Blocks until a descriptor is ready for poll's `events`, or throws.
  using Wait = std::function<void(int descriptor, short events)>;

  /// Without `wait`, it waits for as long as it takes.
  Channel(int input, int output, Wait wait = {});

  void send(const Message& message);
  Message receive();
  /// For a process's first message, which a shell's or an interpreter's own text may precede.
  Message receive_after_noise();
  const std::string& noise() const { return noise_; }

 private:
  void write(std::span<const std::byte> bytes);
  Bytes take(size_t size);

  int input_;
  int output_;
  Wait wait_;
  std::string noise_;
};

}  // namespace onnxwhy
