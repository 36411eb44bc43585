// The base class of the manifest's attributes. A record lists its keys once,
// and gets its accessors, its syntax in IR and TOML, and its reference from them.

#ifndef FAMILY_MANIFEST_RECORD_TD
#define FAMILY_MANIFEST_RECORD_TD

include "family/Dialect/Family/IR/FamilyDialect.td"

// The type of a key: its name in the reference, the C++ type of its accessor,
// and its description in ManifestSchema.h.
class KeyType<string summary_, string cppType_, string shape_> {
  string summary = summary_;
  string cppType = cppType_;
  string shape = shape_;
}

def TextKey : KeyType<"string", "::llvm::StringRef", "shapes::text">;
def ValueKey : KeyType<"value", "::llvm::StringRef", "shapes::value">;
def UintKey : KeyType<"integer", "uint64_t", "shapes::integer">;
def FloatKey : KeyType<"number", "double", "shapes::number">;
def BoolKey : KeyType<"boolean", "bool", "shapes::boolean">;
def RangeKey : KeyType<"two integers", "AttrList<uint64_t>", "shapes::range">;
class ListKey<KeyType element>
    : KeyType<"list of " # element.summary, "AttrList<" # element.cppType # ">",
              "shapes::listOf<" # element.shape # ">">;
class MapKey<KeyType element>
    : KeyType<"map to " # element.summary, "::mlir::DictionaryAttr",
              "shapes::mapOf<" # element.shape # ">">;
class TextOrKey<KeyType other>
    : KeyType<"string or " # other.summary, "::mlir::Attribute",
              "shapes::textOr<" # other.shape # ">">;
class RecordKey<string name>
    : KeyType<name, name # "Attr", "shapes::record<" # name # "Attr>">;

defvar Texts = ListKey<TextKey>;
defvar Values = MapKey<ValueKey>;
defvar Extents = MapKey<UintKey>;
class Records<string name> : ListKey<RecordKey<name>>;

// A key of a record. `since` is the first schema that has it.
class Key<string key_, string accessor_, KeyType type_, string doc_,
          bit required_, int since_> {
  string key = key_;
  string accessor = accessor_;
  KeyType type = type_;
  string doc = doc_;
  bit required = required_;
  int since = since_;
}
class Required<string key, string accessor, KeyType type, string doc>
    : Key<key, accessor, type, doc, true, 1>;
class Omissible<string key, string accessor, KeyType type, string doc>
    : Key<key, accessor, type, doc, false, 1>;
class Schema2<string key, string accessor, KeyType type, string doc>
    : Key<key, accessor, type, doc, false, 2>;

// Each key gets `getX()`, which reads an omitted key as empty, zero or a null
// record, and `hasX()`.
class Family_Record<string name, string attrMnemonic, string summary_,
                    list<Key> keys, string text = "", code methods = "">
    : Family_Attr<name, attrMnemonic> {
  let summary = summary_;
  let description = text # "\n\n    | Key | Type | | Meaning |\n    |---|---|---|---|\n" #
      !interleave(!foreach(k, keys,
          "    | `" # k.key # "` | " # k.type.summary # " | " #
          !cond(k.required : "required", !eq(k.since, 2) : "schema 2", true : "optional") #
          " | " # k.doc # " |"), "\n");
  let parameters = (ins ArrayRefParameter<"::mlir::Attribute",
      "the value of each key in order, null where omitted">:$fields);
  let hasCustomAssemblyFormat = 1;

  let extraClassDeclaration = "static const RecordSchema &getRecordSchema();\n" #
      !interleave(!foreach(k, keys,
          "/// " # k.doc # "\n" # k.type.cppType # " get" # k.accessor # "() const;\n" #
          "bool has" # k.accessor # "() const;\n"), "") # methods;
  let extraClassDefinition =
      !interleave(!foreach(i, !range(keys),
          keys[i].type.cppType # " $cppClass::get" # keys[i].accessor #
          "() const { return readField<" # keys[i].type.cppType # ">(*this, getFields()[" # i # "]); }\n" #
          "bool $cppClass::has" # keys[i].accessor #
          "() const { return bool(getFields()[" # i # "]); }\n"), "") #
      "const RecordSchema &$cppClass::getRecordSchema() {\n" #
      "  static constexpr RecordKey keys[] = {\n" #
      !interleave(!foreach(k, keys,
          "    {\"" # k.key # "\", &" # k.type.shape # ", " # !if(k.required, "true", "false") #
          ", " # k.since # "},\n"), "") #
      "  };\n  static const RecordSchema schema = RecordSchema::of<$cppClass>(keys);\n" #
      "  return schema;\n}\n" # [{
    ::mlir::Attribute $cppClass::parse(::mlir::AsmParser &parser, ::mlir::Type) {
      return parseRecord(parser, getRecordSchema());
    }
    void $cppClass::print(::mlir::AsmPrinter &printer) const {
      printRecord(printer, getRecordSchema(), *this);
    }
  }];
}

#endif // FAMILY_MANIFEST_RECORD_TD
