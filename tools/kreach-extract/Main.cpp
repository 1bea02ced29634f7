#include "kreach/Extract/Worker.h"
#include <csignal>
#include <iostream>

int main(int Argc, char **) {
  if (Argc > 1) {
    std::cerr << "kreach-extract is run by kreach; try `kreach index`\n";
    return 2;
  }
  std::signal(SIGXFSZ, SIG_IGN);
  kreach::runWorker();
}
