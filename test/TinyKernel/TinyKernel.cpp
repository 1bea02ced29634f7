#include "TinyKernel.h"
#include "kreach/Kbuild/KernelBuild.h"
#include "kreach/Link/Linker.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Parse/Workers.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

TinyKernel::TinyKernel(const std::map<std::string, std::string> &Files) {
  Json Commands = Json::array();
  for (const auto &[File, Text] : Files) {
    write(File, Text);
    if (!File.ends_with(".c"))
      continue;
    Json Arguments = {"clang",     "-D__KERNEL__", "-std=gnu11", "-nostdinc",
                      "-Iinclude", "-c",           File};
    if (Text.starts_with("// module"))
      Arguments.push_back("-DMODULE");
    Commands.push_back({{"directory", root().string()},
                        {"file", File},
                        {"arguments", Arguments}});
  }
  write("compile_commands.json", dumpJson(Commands));
}

void TinyKernel::write(const std::string &File, const std::string &Text) const {
  writeFile(root() / File, Text, Durability::Cache);
}

std::unique_ptr<Program> TinyKernel::link() const {
  ScratchDirectory Scratch;
  KernelBuild Build = loadKernelBuild({root(), Scratch.path()});
  std::vector<ParseRequest> Requests;
  Requests.reserve(Build.Commands.size());
  for (const CompileCommand &Command : Build.Commands)
    Requests.push_back({Command.Arguments, Command.Directory, Build.SourceRoot,
                        Build.ObjectRoot,
                        Scratch / std::to_string(Requests.size())});
  LinkInput Input;
  runWorkers(Requests, {}, [&](size_t Request, const std::string &Problem) {
    REQUIRE(Problem.empty());
    Input.Units.push_back({Build.Commands[Request].File, "",
                           readFacts(Requests[Request].Output, Input.Symbols)});
    REQUIRE(Input.Units.back().Contents.Errors == "");
  });
  KernelModel Model;
  return kreach::link(std::move(Input), Model);
}

ProcessResult TinyKernel::run(std::vector<std::string> Arguments,
                              const ProcessOptions &Options) const {
  Arguments.insert(Arguments.end(), {"-C", root()});
  return runKreach(Arguments, Options);
}

Json TinyKernel::ask(std::vector<std::string> Arguments) const {
  Arguments.emplace_back("--json");
  ProcessResult Result = run(Arguments);
  INFO(Result.Err);
  REQUIRE(Result.succeeded());
  return parseJson(Result.Out, "kreach's answer");
}

void TinyKernel::index() const {
  REQUIRE(dumpJson(ask({"index"})["problems"]) == "[]");
}

FunctionId functionNamed(const Program &Linked, std::string_view Name) {
  Table<FunctionId> Found = Linked.graph().functionsNamed(Name);
  INFO(Name);
  REQUIRE(Found.size() == 1);
  return Found[0];
}

} // namespace kreach::test
