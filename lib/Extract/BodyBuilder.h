// Collects nodes and blocks in source order, dead ones included, and tidies
// them into a Body.
#pragma once

#include "kreach/Facts/Body.h"

namespace kreach {

class BodyBuilder {
public:
  /// A block that may not have been started yet.
  using Label = uint32_t;

  BodyBuilder() { start(newLabel()); }

  Label newLabel();
  /// The current block falls through into the new one.
  void start(Label Next);
  /// Ends the current block. The Block of each successor is a Label. Whatever
  /// follows is dead until the next start().
  void leave(Block::Exit How, NodeId Condition,
             const std::vector<Successor> &To);
  void jump(Label To) { leave(Block::Exit::Jump, None, {{To}}); }
  void stop() { leave(Block::Exit::Jump, None, {}); }

  NodeId add(const Node &Next);
  /// The value for a Call's or Asm's B.
  uint32_t addArguments(const std::vector<NodeId> &Arguments);

  /// Drops what is dead or unused, joins straight runs of blocks, and works out
  /// each Local's Definition.
  Body finish();

  Body Code;

private:
  std::vector<uint32_t> BlockByLabel;
};

} // namespace kreach
