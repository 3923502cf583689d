#include <map>

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/nn/checks.h"
#include "reference/nn/matmul.h"

namespace onnxwhy {
namespace {

/// A letter is its character code. The axes of an ellipsis are -1 for the last, -2 before it...
using Labels = std::vector<int64_t>;
using Sizes = std::map<int64_t, int64_t>;

bool contains(const Labels& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

Labels joined(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Those of `labels` that are among `others`, or, if not `wanted`, those that are not.
Labels filtered(Labels labels, const Labels& others, bool wanted) {
  std::erase_if(labels, [&](int64_t label) { return contains(others, label) != wanted; });
  return labels;
}

struct Term {
  Labels letters;
  std::optional<int64_t> ellipsis;  ///< the number of letters before it

  Labels with_hidden(int64_t count) const {
    Labels labels = letters;
    for (int64_t i = 1; ellipsis && i <= count; ++i) labels.insert(labels.begin() + *ellipsis, -i);
    return labels;
  }
};

Term parse_term(std::string_view text) {
  Term term;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("...") && !term.ellipsis) {
      term.ellipsis = std::ssize(term.letters);
      i += 2;
    } else if ((text[i] >= 'a' && text[i] <= 'z') || (text[i] >= 'A' && text[i] <= 'Z')) {
      term.letters.push_back(text[i]);
    } else {
      fail("the term \"{}\" may hold only letters and one ellipsis", text);
    }
  }
  return term;
}

struct Equation {
  std::vector<Term> inputs;
  Term output;
};

/// The ellipsis, and then the letters that appear once, in alphabetical order.
Term implicit_output(const std::vector<Term>& inputs) {
  std::map<int64_t, int> uses;
  for (const Term& term : inputs) {
    for (const int64_t letter : term.letters) ++uses[letter];
  }
  Term output{.ellipsis = 0};
  for (const auto& [letter, count] : uses) {
    if (count == 1) output.letters.push_back(letter);
  }
  return output;
}

Equation parse_equation(std::string text) {
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow) + ",";
  Equation equation;
  for (size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
    equation.inputs.push_back(parse_term(left.substr(start, left.find(',', start) - start)));
  }
  equation.output = arrow == std::string::npos ? implicit_output(equation.inputs)
                                               : parse_term(text.substr(arrow + 2));
  return equation;
}

/// A tensor with one axis for each of its labels, which are distinct.
struct Factor {
  Tensor tensor;
  Labels labels;
};

Shape shape_of(const Labels& labels, const Sizes& sizes) {
  Shape shape;
  for (const int64_t label : labels) shape.push_back(sizes.at(label));
  return shape;
}

/// Takes the diagonal of repeated labels, and drops the axes that only broadcast.
Factor factor_of(const Tensor& x, const Labels& labels, const Sizes& sizes) {
  const Shape strides = strides_of(x.shape());
  Labels kept;
  Shape steps;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (x.shape()[axis] != sizes.at(labels[axis])) continue;
    const size_t place = std::find(kept.begin(), kept.end(), labels[axis]) - kept.begin();
    if (place == kept.size()) {
      kept.push_back(labels[axis]);
      steps.push_back(0);
    }
    steps[place] += strides[axis];
  }
  return {kept == labels ? x : strided_copy(x, shape_of(kept, sizes), steps), kept};
}

Tensor arranged(const Factor& factor, const Labels& order) {
  if (order == factor.labels) return factor.tensor;
  Shape axes;
  for (const int64_t label : order) {
    axes.push_back(std::find(factor.labels.begin(), factor.labels.end(), label) -
                   factor.labels.begin());
  }
  return transpose(factor.tensor, axes);
}

/// The product, summed over the shared labels that are not `needed`.
Factor contract(const Factor& a, const Factor& b, const Labels& needed, const Sizes& sizes) {
  const Labels shared = filtered(a.labels, b.labels, true);
  const Labels batch = filtered(shared, needed, true);
  const Labels summed = filtered(shared, needed, false);
  const Labels rows = filtered(a.labels, shared, false);
  const Labels columns = filtered(b.labels, shared, false);
  const auto count = [&](const Labels& labels) { return count_of(shape_of(labels, sizes)); };
  const auto matrices = [&](const Factor& factor, const Labels& first, const Labels& second) {
    return arranged(factor, joined(joined(batch, first), second))
        .reshaped({count(batch), count(first), count(second)});
  };
  // BLAS transposes for nothing, where a copy would cost a pass.
  const bool flipped = b.labels == joined(joined(batch, columns), summed);
  const Tensor product =
      matmul(matrices(a, rows, summed),
             flipped ? matrices(b, columns, summed) : matrices(b, summed, columns),
             {.transpose_b = flipped});
  const Labels labels = joined(joined(batch, rows), columns);
  return {product.reshaped(shape_of(labels, sizes)), labels};
}

Factor sum_unneeded(const Factor& factor, const Labels& needed, const Sizes& sizes) {
  const Labels unneeded = filtered(factor.labels, needed, false);
  if (unneeded.empty()) return factor;
  const Factor ones{Tensor::filled(factor.tensor.type(), shape_of(unneeded, sizes), 1), unneeded};
  return contract(factor, ones, needed, sizes);
}

Labels labels_of(const Term& term, const Tensor& x, Sizes& sizes) {
  Labels labels = term.with_hidden(x.rank() - std::ssize(term.letters));
  if (std::ssize(labels) != x.rank()) {
    fail("a term with {} letters does not fit {}", term.letters.size(), describe(x));
  }
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const int64_t size = x.shape()[axis];
    int64_t& known = sizes.try_emplace(labels[axis], size).first->second;
    if (known == 1) known = size;
    if (size != known && size != 1) {
      fail("axis {} of {} must have size {}, like the others of its label", axis, describe(x),
           known);
    }
  }
  return labels;
}

Labels output_labels(const Term& term, const Sizes& sizes) {
  const int64_t hidden = sizes.empty() ? 0 : -sizes.begin()->first;
  Labels labels = term.with_hidden(hidden);
  for (const int64_t label : labels) {
    if (!sizes.contains(label) || std::count(labels.begin(), labels.end(), label) > 1) {
      fail("the output's letter {} must come from an input, and once", static_cast<char>(label));
    }
  }
  return labels;
}

Tensor evaluate(const Equation& equation, const Inputs& in) {
  if (in.size() != equation.inputs.size()) {
    fail("the equation has {} terms for {} inputs", equation.inputs.size(), in.size());
  }
  Sizes sizes;
  std::vector<Labels> terms;
  terms.reserve(in.size());
  for (size_t i = 0; i < in.size(); ++i)
    terms.push_back(labels_of(equation.inputs[i], in[i], sizes));
  const Labels output = output_labels(equation.output, sizes);
  std::vector<Factor> factors;
  factors.reserve(in.size());
  for (size_t i = 0; i < in.size(); ++i) factors.push_back(factor_of(in[i], terms[i], sizes));

  Factor result = factors[0];
  for (size_t i = 1; i < factors.size(); ++i) {
    Labels needed = output;
    for (size_t later = i + 1; later < factors.size(); ++later) {
      needed = joined(needed, factors[later].labels);
    }
    result =
        contract(sum_unneeded(result, joined(needed, factors[i].labels), sizes),
                 sum_unneeded(factors[i], joined(needed, result.labels), sizes), needed, sizes);
  }
  return arranged(sum_unneeded(result, output, sizes), output);
}

Kernel einsum(const Node& node) {
  return [equation = parse_equation(node.text("equation"))](const Inputs& in) -> Values {
    return {evaluate(equation, in)};
  };
}

}  // namespace

std::vector<Operator> einsum_operators() { return {{"Einsum", einsum, Rounding::sum}}; }

}  // namespace onnxwhy
