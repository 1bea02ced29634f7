#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>

namespace kreach {

/// Keeps Clang's first errors as text.
class ErrorLog : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override {
    constexpr unsigned MostErrors = 3;
    if (Level < clang::DiagnosticsEngine::Error || ++Errors > MostErrors)
      return;
    if (Info.hasSourceManager())
      if (clang::PresumedLoc At =
              Info.getSourceManager().getPresumedLoc(Info.getLocation());
          At.isValid())
        Text += fmt::format("{}:{}: ", At.getFilename(), At.getLine());
    llvm::SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    Text += Message.str().str() + '\n';
  }

  std::string Text;

private:
  unsigned Errors = 0;
};

} // namespace kreach
