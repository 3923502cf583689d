#include "witness/protocol/frame.h"

#include <bit>
#include <cstring>

#include "support/limits.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

static_assert(std::endian::native == std::endian::little);

// A trace takes about 300 bytes of text and one blob for each operator, so these hold millions.
constexpr uint32_t kMostTextBytes = uint32_t{1} << 30;
constexpr uint32_t kMostBlobs = uint32_t{1} << 24;

template <class T>
void append(std::string& out, T number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class T>
T number_at(const Bytes& bytes, size_t index) {
  T number;
  std::memcpy(&number, bytes.data.data() + index * sizeof number, sizeof number);
  return number;
}

}  // namespace

std::string frame_head(const Frame& frame) {
  if (frame.text.size() > kMostTextBytes || frame.blobs.size() > kMostBlobs) {
    fail("a message of {} bytes and {} tensors is too large to send", frame.text.size(),
         frame.blobs.size());
  }
  std::string head(kFrameMagic);
  append(head, kProtocolVersion);
  append(head, static_cast<uint32_t>(frame.text.size()));
  append(head, static_cast<uint32_t>(frame.blobs.size()));
  for (const Bytes& blob : frame.blobs) append(head, static_cast<uint64_t>(blob.data.size()));
  return head + frame.text;
}

Frame read_frame_after_magic(const TakeBytes& take) {
  const Bytes header = take(3 * sizeof(uint32_t));
  const auto version = number_at<uint32_t>(header, 0);
  const auto text_size = number_at<uint32_t>(header, 1);
  const auto blob_count = number_at<uint32_t>(header, 2);
  if (version != kProtocolVersion) {
    fail<ProtocolError>("protocol version {}, not {}; install the same onnxwhy on both sides",
                        version, kProtocolVersion);
  }
  if (text_size > kMostTextBytes || blob_count > kMostBlobs) {
    fail<ProtocolError>("a frame that claims {} bytes of text and {} tensors", text_size,
                        blob_count);
  }
  const Bytes sizes = take(blob_count * sizeof(uint64_t));
  Frame frame{.text = std::string(take(text_size).text())};
  for (size_t i = 0; i < blob_count; ++i) {
    const auto size = number_at<uint64_t>(sizes, i);
    if (size > static_cast<uint64_t>(limits().tensor_bytes)) {
      fail<ProtocolError>("a tensor of {} bytes, above the limit of {} (--max-tensor-bytes)", size,
                          limits().tensor_bytes);
    }
    frame.blobs.push_back(take(size));
  }
  return frame;
}

Frame read_frame(const TakeBytes& take) {
  const Bytes magic = take(kFrameMagic.size());
  if (magic.text() != kFrameMagic) {
    fail<ProtocolError>("\"{}\" where a frame should start", printable(magic.text()));
  }
  return read_frame_after_magic(take);
}

Frame parse_frame(const Bytes& bytes) {
  auto rest = bytes.data;
  return read_frame([&](size_t size) {
    if (size > rest.size()) fail<ProtocolError>("a frame that is cut short");
    Bytes part{bytes.owner, rest.first(size)};
    rest = rest.subspan(size);
    return part;
  });
}

Bytes bytes_of(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {owner, std::as_bytes(std::span(*owner))};
}

}  // namespace onnxwhy
