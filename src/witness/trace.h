#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace onnxwhy {

/// The innermost line of the user's code that was running: never PyTorch's, NumPy's or ours.
struct Site {
  std::string file;  ///< empty if no user code was running, as in a bare nn.Sequential
  int line = 0;
  std::string function;  ///< "Decoder.forward"
  std::string code;
  std::string module;  ///< the innermost running module, as in `named_modules()`
};

/// A large weight that stayed with the source, since few are ever looked at.
struct WithheldWeight {
  std::string key;  ///< for `Trace::fetch`; empty if it cannot be had
  Shape shape;
};

/// One state of one tensor. A write makes a new value.
struct TraceValue {
  enum class Origin : uint8_t {
    computed,
    argument,
    parameter,
    buffer,
    attribute,  ///< a plain tensor that some module holds
    foreign,    ///< any other that no step made: from NumPy, a Python list or a global
  };
  Origin origin = Origin::computed;
  std::string name;  ///< an argument's name, or a dotted path such as "blocks.0.qkv.weight"
  Tensor tensor;     ///< contiguous; complex numbers get a last axis of 2; undefined if not kept
  int site = -1;     ///< where it was made or, failing that, first used
  std::optional<WithheldWeight> withheld;
};

struct TraceStep {
  enum class Kind : uint8_t {
    compute,
    view,         ///< its result shares memory with its first input
    write,        ///< in place
    alias_write,  ///< no operator: a tensor is read after a write through another view of its
                  ///< memory. Inputs are its old value and the written ones; the site is the last
                  ///< write's
  };
  Kind kind = Kind::compute;
  std::string op;           ///< "aten.add.Tensor"
  std::string call;         ///< the outermost torch function that the user called: "layer_norm"
  std::string arguments;    ///< those that are no tensors, as short text: "[10], eps=1e-05"
  std::vector<int> inputs;  ///< indices into `Trace::values`
  std::vector<int> outputs;
  int site = -1;
  bool random = false;  ///< it drew from a generator

  /// What the user knows it by.
  const std::string& name() const { return call.empty() ? op : call; }
};

/// A point where a tensor's content or size became a plain Python value, which a tracer cannot
/// follow.
struct Escape {
  enum class Kind : uint8_t {
    truth,  ///< bool(x)
    value,  ///< .item(), float(x), int(x), .tolist(), .numpy(), np.asarray(x), .data
    size,   ///< len(x), iter(x), .shape, .size(), .numel()
  };
  Kind kind = Kind::value;
  std::string how;  ///< ".item()"
  int value = -1;
  int site = -1;
  int before_step = 0;  ///< the number of steps that had run
};

/// A line of the user's code starting to run.
struct LineEvent {
  int site = -1;
  int before_step = 0;
};

/// An eager run, operator by operator, with its data flow.
struct Trace {
  std::vector<Site> sites;
  std::vector<TraceValue> values;
  std::vector<TraceStep> steps;
  std::vector<int> outputs;  ///< the value of each of the run's outputs
  std::vector<Escape> escapes;
  std::vector<LineEvent> lines;
  /// No operator made a number or a size of a tensor's values, as `item` and `nonzero` do.
  bool data_oblivious = false;
  /// A withheld weight, or no tensor if the source has lost it. The source must still be there.
  std::function<Tensor(const WithheldWeight&)> fetch;
};

}  // namespace onnxwhy
