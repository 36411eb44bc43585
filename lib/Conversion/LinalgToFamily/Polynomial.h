// Polynomials with integer coefficients, in which sizes are compared.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_POLYNOMIAL_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_POLYNOMIAL_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <optional>
#include <vector>

namespace mlir::family {

/// An operation gives nothing where its result would be too large to be of use.
struct Polynomial {
  /// The numbers of the variables that are multiplied, in ascending order.
  using Monomial = std::vector<unsigned>;
  static constexpr size_t maxTerms = 16, maxDegree = 8;

  /// No coefficient is zero.
  std::map<Monomial, int64_t> terms;

  static Polynomial constant(int64_t number) {
    return number == 0 ? Polynomial() : Polynomial{{{Monomial(), number}}};
  }
  static Polynomial variable(unsigned number) {
    return {{{Monomial{number}, 1}}};
  }
  bool operator==(const Polynomial &) const = default;
  bool operator<(const Polynomial &other) const { return terms < other.terms; }

  int64_t getConstantTerm() const {
    auto term = terms.find({});
    return term == terms.end() ? 0 : term->second;
  }
  std::optional<int64_t> asConstant() const {
    int64_t number = getConstantTerm();
    return *this == constant(number) ? std::optional(number) : std::nullopt;
  }
  std::optional<unsigned> asVariable() const {
    if (terms.empty() || terms.begin()->first.empty())
      return std::nullopt;
    unsigned number = terms.begin()->first.front();
    return *this == variable(number) ? std::optional(number) : std::nullopt;
  }

  /// This plus the product of `left` and `right`.
  std::optional<Polynomial> plusProduct(const Polynomial &left,
                                        const Polynomial &right) const {
    Polynomial sum = *this;
    for (const auto &[first, a] : left.terms)
      for (const auto &[second, b] : right.terms) {
        Monomial both;
        std::ranges::merge(first, second, std::back_inserter(both));
        int64_t product, &total = sum.terms[both];
        if (both.size() > maxDegree || llvm::MulOverflow(a, b, product) ||
            llvm::AddOverflow(total, product, total))
          return std::nullopt;
        if (total == 0)
          sum.terms.erase(both);
      }
    return sum.terms.size() <= maxTerms ? std::optional(sum) : std::nullopt;
  }
  std::optional<Polynomial> plus(const Polynomial &other) const {
    return plusProduct(other, constant(1));
  }
  std::optional<Polynomial> minus(const Polynomial &other) const {
    return plusProduct(other, constant(-1));
  }
  std::optional<Polynomial> times(const Polynomial &other) const {
    return Polynomial().plusProduct(*this, other);
  }

  /// The quotient, if dividing by one term of the divisor finds an exact one.
  std::optional<Polynomial> dividedBy(const Polynomial &divisor) const {
    if (divisor.terms.empty() || divisor.terms.rbegin()->second < 0)
      return std::nullopt;
    const auto &[factors, coefficient] = *divisor.terms.rbegin();
    Polynomial quotient;
    for (const auto &[monomial, number] : terms) {
      if (number % coefficient != 0 ||
          !std::ranges::includes(monomial, factors))
        continue;
      Monomial rest;
      std::ranges::set_difference(monomial, factors, std::back_inserter(rest));
      quotient.terms[rest] = number / coefficient;
    }
    return quotient.times(divisor) == *this ? std::optional(quotient)
                                            : std::nullopt;
  }
};

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_POLYNOMIAL_H
