#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

#include "support/error.h"

namespace onnxwhy {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// Paths to remove if a signal ends the program.
class Temporaries {
 public:
  void add(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    paths_.insert(path);
  }

  void remove(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    erase(path);
    paths_.erase(path);
  }

  /// Keeps the lock, so that no other thread makes a new file before the exit.
  void remove_all() {
    mutex_.lock();
    for (const std::string& path : paths_) erase(path);
  }

 private:
  static void erase(const std::string& path) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::mutex mutex_;
  std::set<std::string> paths_;
};

Temporaries& temporaries() {
  static Temporaries instance;
  return instance;
}

}  // namespace

Bytes map_file(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail("{}: expected a file to read, but: {}", path, last_error());
  const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { close(descriptor); });
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    fail("{}: expected a file, found {}", path,
         S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) fail("{}: cannot be read: {}", path, last_error());
  return {.owner = std::shared_ptr<void>(address, [size](void* mapped) { munmap(mapped, size); }),
          .data = {static_cast<const std::byte*>(address), size}};
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat status{};
  if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    // Renaming onto /dev/stdout or a pipe would replace it, so it is written directly.
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    static std::atomic<int> drafts = 0;
    draft_ = fmt::format("{}.{}-{}.part", path_, getpid(), drafts++);
    temporaries().add(draft_);
    descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) fail("{}: cannot be written: {}", path_, last_error());
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) temporaries().remove(draft_);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("{}: cannot be written: {}", path_, last_error());
    bytes = bytes.subspan(written);
  }
}

void AtomicFile::commit() {
  const bool closed = close(std::exchange(descriptor_, -1)) == 0;
  if (!closed || (!draft_.empty() && rename(draft_.c_str(), path_.c_str()) != 0)) {
    fail("{}: cannot be written: {}", path_, last_error());
  }
}

void write_file(const std::string& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

ScratchFolder::ScratchFolder() {
  const char* base = std::getenv("TMPDIR");
  const std::string parent = base != nullptr && *base != '\0' ? base : "/tmp";
  path_ = (std::filesystem::absolute(parent) / "onnxwhy-XXXXXX").string();
  if (mkdtemp(path_.data()) == nullptr) {
    fail("{}: cannot make a temporary folder there: {}", parent, last_error());
  }
  temporaries().add(path_);
}

ScratchFolder::~ScratchFolder() { temporaries().remove(path_); }

std::string ScratchFolder::fresh(std::string_view suffix) {
  return fmt::format("{}/{}{}", path_, ++issued_, suffix);
}

void remove_temporary_files() { temporaries().remove_all(); }

}  // namespace onnxwhy
