// The attributes that make up a manifest.

#ifndef FAMILY_DIALECT_FAMILY_IR_MANIFESTATTRS_H
#define FAMILY_DIALECT_FAMILY_IR_MANIFESTATTRS_H

#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::family {

struct RecordSchema;

/// The C++ value of a string, number, boolean or record. Null gives `T()`.
template <typename T>
T valueOf(Attribute attr) {
  if (!attr)
    return T();
  if constexpr (std::is_same_v<T, StringRef>)
    return cast<StringAttr>(attr).getValue();
  else if constexpr (std::is_same_v<T, uint64_t>)
    return cast<IntegerAttr>(attr).getValue().getZExtValue();
  else if constexpr (std::is_same_v<T, double>)
    return cast<FloatAttr>(attr).getValueAsDouble();
  else if constexpr (std::is_same_v<T, bool>)
    return cast<BoolAttr>(attr).getValue();
  else if constexpr (std::is_base_of_v<Attribute, T>)
    return cast<T>(attr);
  else
    return T(cast<ArrayAttr>(attr).getValue());
}

/// A view of an array attribute as values of type `T`.
template <typename T>
class AttrList : public llvm::detail::indexed_accessor_range_base<
                     AttrList<T>, const Attribute *, T, T, T> {
public:
  using AttrList::RangeBaseT::RangeBaseT;
  AttrList(ArrayRef<Attribute> elements = {})
      : AttrList::RangeBaseT(elements.data(), elements.size()) {}

  // The range's base class calls these by name.
  // NOLINTBEGIN(readability-identifier-naming)
  static const Attribute *offset_base(const Attribute *base, ptrdiff_t index) {
    return base + index;
  }
  static T dereference_iterator(const Attribute *base, ptrdiff_t index) {
    return valueOf<T>(base[index]);
  }
  // NOLINTEND(readability-identifier-naming)
};

} // namespace mlir::family

#define GET_ATTRDEF_CLASSES
#include "family/Dialect/Family/IR/ManifestAttrs.h.inc"

#endif // FAMILY_DIALECT_FAMILY_IR_MANIFESTATTRS_H
