// TfIdfVectorizer, which counts the n-grams of a pool.

#include <map>

#include "reference/machinery/axes.h"
#include "reference/machinery/elementwise.h"

namespace onnxwhy {
namespace {

using Tokens = std::vector<std::string>;

/// Integers are spelled out, so that both kinds of token take one path.
Tokens spelled(std::span<const int64_t> numbers) {
  Tokens tokens;
  for (const int64_t number : numbers) tokens.push_back(std::to_string(number));
  return tokens;
}

class Vectorizer {
 public:
  explicit Vectorizer(const Node& node)
      : mode_(node.text("mode")),
        shortest_(node.integer("min_gram_length")),
        longest_(node.integer("max_gram_length")),
        most_skipped_(node.integer("max_skip_count")),
        columns_(node.integers("ngram_indexes")),
        weights_(node.reals("weights")) {
    if (mode_ != "TF" && mode_ != "IDF" && mode_ != "TFIDF") {
      fail("`mode` must be TF, IDF or TFIDF, not `{}`", mode_);
    }
    if (weights_.empty()) weights_.assign(columns_.size(), 1);
    for (const int64_t column : columns_) width_ = std::max(width_, count_of(Shape{column}) + 1);
    read_pool(node.has("pool_strings") ? node.texts("pool_strings")
                                       : spelled(node.integers("pool_int64s")),
              node.integers("ngram_counts"));
  }

  Tensor operator()(const Tensor& x) const {
    if (x.rank() != 1 && x.rank() != 2)
      fail("the input must be [C] or [N, C], not {}", describe(x));
    const Tokens tokens = x.type() == DType::string ? Tokens(x.strings().begin(), x.strings().end())
                                                    : spelled(x.integers());
    const Shape shape = with_size(x.shape(), -1, width_);
    const Buffer<double> y(count_of(shape), 0);
    const int64_t length = x.dim(-1);
    for (int64_t row = 0; row * length < x.size(); ++row) {
      for (const auto& [gram, count] :
           count_grams(std::span(tokens).subspan(row * length, length))) {
        const double frequency = mode_ == "IDF" ? 1 : count;
        y[row * width_ + columns_[gram]] += mode_ == "TF" ? frequency : frequency * weights_[gram];
      }
    }
    return {DType::f32, shape, y};
  }

 private:
  /// The pool holds the 1-grams from `starts[0]` on, then the 2-grams from `starts[1]`, and so on.
  void read_pool(const Tokens& pool, std::vector<int64_t> starts) {
    starts.push_back(std::ssize(pool));
    if (starts[0] < 0 || !std::is_sorted(starts.begin(), starts.end())) {
      fail("`ngram_counts` does not fit a pool of {} tokens", pool.size());
    }
    size_t count = 0;
    for (int64_t n = 1; n < std::ssize(starts); ++n) {
      for (int64_t at = starts[n - 1]; at + n <= starts[n]; at += n) {
        grams_.emplace(Tokens(pool.begin() + at, pool.begin() + at + n), count++);
      }
    }
    if (count > columns_.size() || count > weights_.size()) {
      fail("`ngram_indexes` and `weights` need an entry for each of {} n-grams", count);
    }
    longest_ = std::min(longest_, std::ssize(starts) - 1);
  }

  /// By the n-gram's number in the pool.
  std::map<size_t, double> count_grams(std::span<const std::string> row) const {
    std::map<size_t, double> counts;
    const int64_t length = std::ssize(row);
    for (int64_t skip = 0; skip <= std::min(most_skipped_, length); ++skip) {
      // A 1-gram skips nothing, and so counts once.
      const int64_t shortest = skip == 0 ? shortest_ : std::max<int64_t>(shortest_, 2);
      for (int64_t first = 0; first < length; ++first) {
        Tokens gram;
        for (int64_t at = first; at < length && std::ssize(gram) < longest_; at += skip + 1) {
          gram.push_back(row[at]);
          const auto found = grams_.find(gram);
          if (std::ssize(gram) >= shortest && found != grams_.end()) ++counts[found->second];
        }
      }
    }
    return counts;
  }

  std::string mode_;
  int64_t shortest_;
  int64_t longest_;
  int64_t most_skipped_;
  std::vector<int64_t> columns_;
  std::vector<double> weights_;
  int64_t width_ = 0;
  std::map<Tokens, size_t> grams_;
};

Kernel tf_idf_vectorizer(const Node& node) { return unary(Vectorizer(node)); }

}  // namespace

std::vector<Operator> ngrams_operators() {
  return {{"TfIdfVectorizer", tf_idf_vectorizer, Rounding::single}};
}

}  // namespace onnxwhy
