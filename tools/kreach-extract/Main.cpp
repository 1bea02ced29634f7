// The worker behind `kreach index`: a request a line in, a reply a line out.
#include "kreach/Extract/Extractor.h"
#include <csignal>
#include <iostream>

int main(int Argc, char **) {
  if (Argc > 1) {
    std::cerr << "kreach-extract is run by kreach; try `kreach index`\n";
    return 2;
  }
  std::signal(SIGXFSZ, SIG_IGN);
  kreach::Extractor Worker;
  for (std::string Line; std::getline(std::cin, Line);) {
    kreach::ParseReply Reply;
    try {
      Reply = Worker.run(kreach::ParseRequest::decode(Line));
    } catch (const std::exception &Error) {
      Reply.Fatal = Error.what();
    }
    std::cout << Reply.encode() << std::flush;
  }
}
