#include "kreach/Facts/ParseRequest.h"
#include "kreach/Support/Json.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

// JSON holds only UTF-8, and paths and source text need not be.
Json encodeBytes(const std::string &Bytes) { return llvm::toHex(Bytes); }
std::string decodeBytes(const Json &Value) {
  return llvm::fromHex(Value.get<std::string>());
}

} // namespace

std::string ParseRequest::encode() const {
  Json Message = {{"directory", encodeBytes(Directory)},
                  {"source_root", encodeBytes(SourceRoot)},
                  {"object_root", encodeBytes(ObjectRoot)},
                  {"output", encodeBytes(Output)},
                  {"pack_directory", encodeBytes(PackDirectory)},
                  {"plain", Plain}};
  for (const std::string &Argument : Arguments)
    Message["arguments"].push_back(encodeBytes(Argument));
  for (const auto &[Path, Text] : Overlay)
    Message["overlay"].push_back(
        Json::array({encodeBytes(Path), encodeBytes(Text)}));
  Message["packs"] = NewPacks;
  return dumpJson(Message, -1) + '\n';
}

ParseRequest ParseRequest::decode(std::string_view Line) {
  Json Message = parseJson(Line, "the indexer's request");
  ParseRequest Request{.Directory = decodeBytes(Message["directory"]),
                       .SourceRoot = decodeBytes(Message["source_root"]),
                       .ObjectRoot = decodeBytes(Message["object_root"]),
                       .Output = decodeBytes(Message["output"]),
                       .PackDirectory = decodeBytes(Message["pack_directory"]),
                       .Plain = Message["plain"]};
  for (const Json &Argument : Message["arguments"])
    Request.Arguments.push_back(decodeBytes(Argument));
  for (const Json &File : Message["overlay"])
    Request.Overlay[decodeBytes(File.at(0))] = decodeBytes(File.at(1));
  for (const Json &Pack : Message["packs"])
    Request.NewPacks.push_back(Pack);
  return Request;
}

std::string ParseReply::encode() const {
  return dumpJson({{"pack", Pack},
                   {"fatal", encodeBytes(Fatal)},
                   {"route", Route},
                   {"reason", encodeBytes(Reason)}},
                  -1) +
         '\n';
}

ParseReply ParseReply::decode(std::string_view Line) {
  Json Message = parseJson(Line, "a worker's reply");
  return {Message.at("pack"), decodeBytes(Message.at("fatal")),
          Message.at("route"), decodeBytes(Message.at("reason"))};
}

} // namespace kreach
