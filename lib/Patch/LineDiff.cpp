// Myers's greedy algorithm.
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>

namespace kreach {
namespace {

/// Row D holds, for each diagonal K = X - Y from -D to D in steps of two, the
/// furthest X that D edits reach.
using Frontiers = std::vector<std::vector<int>>;

bool cameByInsertion(const Frontiers &Rows, int D, int Slot) {
  return Slot == 0 || (Slot < D && Rows[D - 1][Slot - 1] < Rows[D - 1][Slot]);
}

ChangedLines traceBack(const Frontiers &Rows, int Slot) {
  ChangedLines Edit;
  for (int D = int(Rows.size()) - 1; D > 0; --D) {
    bool Inserted = cameByInsertion(Rows, D, Slot);
    Slot -= !Inserted;
    int X = Rows[D - 1][Slot], Y = X - (2 * Slot - (D - 1));
    (Inserted ? Edit.Added : Edit.Removed).push_back((Inserted ? Y : X) + 1);
  }
  std::ranges::reverse(Edit.Added);
  std::ranges::reverse(Edit.Removed);
  return Edit;
}

} // namespace

ChangedLines changedLines(std::string_view Before, std::string_view After) {
  constexpr int MaxEdits = 3000;
  std::vector<std::string_view> Old = splitLines(Before),
                                New = splitLines(After);
  int N = Old.size(), M = New.size();
  Frontiers Rows;
  for (int D = 0; D <= MaxEdits; ++D) {
    Rows.emplace_back(D + 1);
    for (int Slot = 0; Slot <= D; ++Slot) {
      int X = D == 0                           ? 0
              : cameByInsertion(Rows, D, Slot) ? Rows[D - 1][Slot]
                                               : Rows[D - 1][Slot - 1] + 1;
      int Y = X - (2 * Slot - D);
      while (X < N && Y < M && Old[X] == New[Y])
        ++X, ++Y;
      Rows[D][Slot] = X;
      if (X == N && Y == M)
        return traceBack(Rows, Slot);
    }
  }

  int First = Rows[0][0];
  while (N > First && M > First && Old[N - 1] == New[M - 1])
    --N, --M;
  ChangedLines Edit;
  for (int Line = First + 1; Line <= std::max(N, M); ++Line) {
    if (Line <= N)
      Edit.Removed.push_back(Line);
    if (Line <= M)
      Edit.Added.push_back(Line);
  }
  return Edit;
}

std::string unifiedHunks(std::string_view Before, std::string_view After) {
  constexpr size_t Context = 3;
  struct Row {
    char Sign;
    std::string_view Text;
    /// The lines of each side that come before it.
    size_t Old, New;
  };
  std::vector<std::string_view> Old = splitLines(Before),
                                New = splitLines(After);
  ChangedLines Edit = changedLines(Before, After);
  std::vector<Row> Rows;
  std::vector<size_t> Changed;
  for (size_t X = 0, Y = 0; X < Old.size() || Y < New.size();) {
    char Sign = std::ranges::binary_search(Edit.Removed, X + 1) ? '-'
                : std::ranges::binary_search(Edit.Added, Y + 1) ? '+'
                                                                : ' ';
    if (Sign != ' ')
      Changed.push_back(Rows.size());
    Rows.push_back({Sign, Sign == '+' ? New[Y] : Old[X], X, Y});
    X += Sign != '+';
    Y += Sign != '-';
  }
  Rows.push_back({' ', "", Old.size(), New.size()});

  auto Span = [](size_t From, size_t To) {
    return fmt::format("{},{}", From + (To > From), To - From);
  };
  std::string Text;
  for (size_t I = 0; I < Changed.size(); ++I) {
    size_t First = Changed[I] - std::min(Changed[I], Context);
    while (I + 1 < Changed.size() &&
           Changed[I + 1] - Changed[I] <= 2 * Context + 1)
      ++I;
    size_t End = std::min(Changed[I] + Context + 1, Rows.size() - 1);
    Text += fmt::format("@@ -{} +{} @@\n", Span(Rows[First].Old, Rows[End].Old),
                        Span(Rows[First].New, Rows[End].New));
    for (; First < End; ++First)
      Text += fmt::format("{}{}\n", Rows[First].Sign, Rows[First].Text);
  }
  return Text;
}

} // namespace kreach
