// A clang-tidy plugin that keeps checks from walking upstream's declarations.
//
// Without it, the naming check loads and visits the whole precompiled header
// for every file, which takes several times as long as all the rest.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

struct NarrowScope : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> ours;
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (!decl->isFromASTFile() &&
          !context.getSourceManager().isInSystemHeader(decl->getLocation()))
        ours.push_back(decl);
    context.setTraversalScope(ours);
  }
};

struct SkipPrecompiled : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<NarrowScope>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<SkipPrecompiled>
    registration("skip-precompiled", "Visit only the project's declarations");

} // namespace
