// The dialect, and the base classes of its ops, types and attributes.

#ifndef FAMILY_DIALECT_TD
#define FAMILY_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Family_Dialect : Dialect {
  let name = "family";
  let cppNamespace = "::mlir::family";
  let summary = "Kernel families, and kernels as partitioned loops over tiles";
  let description = [{
    The dialect has three layers. A *manifest* catalogues kernel families. A
    *node* is one operation of a model, for which selection picks a family and a
    point, giving a *launch*. A *kernel* is a nest of loops, one for each level
    of its partitioning, over tiles whose axes have names.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect"];
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    Attribute parseAttribute(DialectAsmParser &parser, Type type) const override;
    void printAttribute(Attribute attr, DialectAsmPrinter &printer) const override;
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;

  private:
    // Each topic is generated and registered on its own.
    void registerKernelTopic();
    void registerManifestTopic();
    void registerNodeTopic();
    void registerPartitioningTopic();

    /// Adds attributes or types along with their parsers and printers.
    template <typename... Ts>
    void addAttributesWithSyntax() {
      addAttributes<Ts...>();
      (attributeSyntax.try_emplace(
           Ts::name, &Ts::parse,
           [](Attribute attr, AsmPrinter &p) { llvm::cast<Ts>(attr).print(p); }),
       ...);
    }
    template <typename... Ts>
    void addTypesWithSyntax() {
      addTypes<Ts...>();
      (addTypeSyntax<Ts>(), ...);
    }
    template <typename T>
    void addTypeSyntax() {
      if constexpr (requires { &T::parse; })
        typeSyntax.try_emplace(T::name, &T::parse, [](Type type, AsmPrinter &p) {
          llvm::cast<T>(type).print(p);
        });
      else
        typeSyntax.try_emplace(
            T::name, [](AsmParser &p) -> Type { return T::get(p.getContext()); },
            [](Type, AsmPrinter &) {});
    }

    llvm::StringMap<std::pair<Attribute (*)(AsmParser &, Type),
                              void (*)(Attribute, AsmPrinter &)>>
        attributeSyntax;
    llvm::StringMap<std::pair<Type (*)(AsmParser &), void (*)(Type, AsmPrinter &)>>
        typeSyntax;
  }];
}

class Family_Op<string mnemonic, list<Trait> traits = []>
    : Op<Family_Dialect, mnemonic, traits>;

class Family_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<Family_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
}

class Family_Type<string name, string typeMnemonic, list<Trait> traits = []>
    : TypeDef<Family_Dialect, name, traits> {
  let mnemonic = typeMnemonic;
}

#endif // FAMILY_DIALECT_TD
