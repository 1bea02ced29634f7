// kernel-harness's fields come first and keep their meaning: only a unit has
// a rank, and the manual_* fields describe the first open one.
#include "Fields.h"
#include "StoredTies.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr unsigned NewestStateVersion = 2;
constexpr size_t StateLimit = 512 * MiB;

Json harnessRank(const Task &Asked) {
  return Asked.isUnit() ? Json(Asked.Rank) : Json();
}

void addStage(const Task &Asked, Json &To) {
  if (Asked.isInvestigation())
    return;
  To.update({{"stage", nameOf(Asked.Stage)}, {"number", Asked.Number}});
  for (const CodeVersion &Code : Asked.Swept)
    To["swept"].push_back(toJson(Code));
}

Json taskJson(const Task &Asked) {
  Json Object{{"unit", Asked.Rank},
              {"follow_up", Asked.Depth},
              {"target", Asked.Target},
              {"question", Asked.Question},
              {"code", toJson(Asked.Code)}};
  addStage(Asked, Object);
  return Object;
}

Task taskFrom(const Json &Object) {
  return {field<unsigned>(Object, "unit"),
          field<unsigned>(Object, "follow_up"),
          field(Object, "target"),
          field(Object, "question"),
          codeFrom(member(Object, "code")),
          Object.contains("stage")
              ? enumField<ReviewStage>(Object, "stage", stageNames())
              : ReviewStage::Investigate,
          field<unsigned>(Object, "number"),
          mapped(listField(Object, "swept"), codeFrom)};
}

Json sweepResultJson(const SweepResult &Done) {
  Json Object = taskJson(Done.Asked);
  Object.update({{"units", Done.Units},
                 {"unplaced", Done.Unplaced},
                 {"source", Done.Source},
                 {"recorded_at", Done.RecordedAt},
                 {"answer_file", loose::orNull(Done.AnswerFile)},
                 {"trajectory_file", loose::orNull(Done.TrajectoryFile)},
                 {"tokens", Done.Tokens}});
  return Object;
}

SweepResult sweepResultFrom(const Json &Item) {
  return {taskFrom(Item),
          field<std::vector<unsigned>>(Item, "units"),
          field<std::vector<std::string>>(Item, "unplaced"),
          field(Item, "source"),
          field(Item, "recorded_at"),
          field(Item, "answer_file"),
          field(Item, "trajectory_file"),
          field<uint64_t>(Item, "tokens")};
}

/// A program that knows only format 1 would drop or misread these, so a state
/// that has one says that it is of format 2.
bool needsFormat2(const ReviewState &State) {
  auto IsNew = [](const Task &Asked) { return !Asked.isInvestigation(); };
  return !State.Added.empty() || !State.Sweeps.empty() ||
         !State.Marks.empty() ||
         std::ranges::any_of(State.History, IsNew, &Ruling::Asked) ||
         std::ranges::any_of(State.SetAside, IsNew, &SetAsideTask::Asked) ||
         std::ranges::any_of(State.Issued, IsNew);
}

/// The task after \p Previous, in kernel-harness's terms.
Task harnessTask(unsigned Rank, std::string Target, const Ruling *Previous) {
  if (Rank || !Previous)
    return {std::max(Rank, 1U), 0, std::move(Target)};
  return {Previous->Asked.Rank, Previous->Asked.Depth + 1, std::move(Target)};
}

Ruling rulingFrom(const Json &Item, const Ruling *Previous) {
  Ruling Made{.Source = field<std::string>(Item, "source", "kernel-harness"),
              .RecordedAt = field(Item, "recorded_at"),
              .AnswerFile = field(Item, "answer_file"),
              .TrajectoryFile = field(Item, "trajectory_file"),
              .Tokens = field<uint64_t>(Item, "tokens"),
              .Digest = field(Item, "digest"),
              .Outdated = field<bool>(Item, "outdated"),
              .CarriedFrom = field(Item, "carried_from")};
  const Json &Cause = member(Item, "root_cause");
  Made.Cause = {field(Cause, "file"), field<int64_t>(Cause, "line"),
                field(Cause, "text")};
  if (Item.contains("outcome"))
    Made.Outcome = enumField<Challenge>(Item, "outcome", challengeNames());
  Made.Asked = Item.contains("unit")
                   ? taskFrom(Item)
                   : harnessTask(field<unsigned>(Item, "rank"),
                                 field(Item, "target"), Previous);
  if (Item.contains("answer"))
    Made.Said = answerFrom(Item["answer"]);
  Made.Said.Judged = enumField<Verdict>(Item, "verdict", verdictNames());
  Made.Said.Summary = field(Item, "notes");
  Made.Said.NextTarget = field(Item, "next_target");
  Made.Said.NextQuestion = field(Item, "next_prompt");
  Made.Checked = evidenceFrom(listField(Item, "evidence"));
  Made.Checked.QuotesUnit = field<bool>(Item, "quotes_unit");
  Made.Checked.ReachesReviewed = field<bool>(Item, "reaches_unit");
  for (const Json &Text : listField(Item, "cited_lines"))
    Made.CitedLines.push_back(Text.is_string()
                                  ? std::optional(Text.get<std::string>())
                                  : std::nullopt);
  if (const Json &Sorted = member(Item, "classification"); !Sorted.empty())
    Made.Origin = provenanceFrom(Sorted);
  else if (Made.isFinding())
    Made.Origin = {Bucket::ProvenanceUnknown, "not_recorded"};
  return Made;
}

void readHarnessProgress(const Json &Root, ReviewState &State) {
  const Ruling *Last = State.History.empty() ? nullptr : &State.History.back();
  if (std::string Next = field(Root, "manual_next_target");
      Last && !Next.empty()) {
    Task Open = harnessTask(0, Next, Last);
    Open.Question = field(Root, "manual_next_prompt");
    if (Open.Depth <= MaxFollowUps)
      State.FollowUps.push_back(Open);
  }
  if (std::string Target = field(Root, "pending_target"); !Target.empty())
    State.Pending =
        harnessTask(field<unsigned>(Root, "pending_rank"), Target, Last);
}

void readHead(const Json &Root, ReviewState &State) {
  State.Versioned = schemaVersion(Root, "review-state", NewestStateVersion);
  State.CurrentRank = field<unsigned>(Root, "current_rank", 1);
  State.PendingSource = field(Root, "pending_prompt_source");
  State.WrittenPrivately = Root.contains("issued");
  listField(Root, "history");
  if (!State.Versioned)
    return readHarnessProgress(Root, State);
  State.Issued = mapped(listField(Root, "issued"), taskFrom);
  State.FollowUps = mapped(listField(Root, "follow_ups"), taskFrom);
  for (const Json &Item : listField(Root, "set_aside"))
    State.SetAside.push_back({taskFrom(Item), field(Item, "reason")});
  if (const Json &Pending = member(Root, "pending"); !Pending.is_null())
    State.Pending = taskFrom(Pending);
  State.RepairRequested = field<bool>(Root, "repair_requested");
  State.Added = mapped(listField(Root, "added_units"), candidateFrom);
  State.Sweeps = mapped(listField(Root, "sweeps"), sweepResultFrom);
  for (const Json &Item : listField(Root, "marks"))
    State.Marks[field<unsigned>(Item, "id")] = {
        enumField<FindingMark>(Item, "mark", markNames()), field(Item, "notes"),
        field(Item, "marked_at")};
}

/// Each line says how many verdicts came before it, so one that the state holds
/// already is passed over. A kill may leave the last line without its end.
void replayJournal(const fs::path &File, ReviewState &State) {
  std::string Text = readIfThere(File, StateLimit);
  Text.resize(Text.rfind('\n') + 1);
  for (std::string_view Line : splitLines(Text)) {
    Json Entry = parseJson(Line, File.string());
    if (field<size_t>(Entry, "after") != State.History.size())
      continue;
    if (const Json &Aside = member(Entry, "set_aside"); !Aside.is_null())
      State.setAside(taskFrom(Aside), field(Aside, "reason"));
    else
      State.record(rulingFrom(member(Entry, "verdict"), nullptr), true);
  }
}

Json setAsideJson(const SetAsideTask &Aside) {
  Json Object = taskJson(Aside.Asked);
  Object["reason"] = Aside.Reason;
  return Object;
}

} // namespace

Json toJson(const Ruling &Made) {
  Json Cited = Json::array();
  for (const std::optional<std::string> &Text : Made.CitedLines)
    Cited.push_back(Text ? Json(*Text) : Json());
  Json Whole{
      {"rank", harnessRank(Made.Asked)},
      {"target", Made.Asked.Target},
      {"verdict", nameOf(Made.Said.Judged)},
      {"notes", Made.Said.Summary},
      {"next_target", Made.Said.NextTarget},
      {"next_prompt", Made.Said.NextQuestion},
      {"classification", toJson(Made.Origin)},
      {"unit", Made.Asked.Rank},
      {"follow_up", Made.Asked.Depth},
      {"question", Made.Asked.Question},
      {"supported", Made.isFinding() ? Json(Made.isSupported()) : Json()},
      {"evidence", toJson(Made.Checked)},
      {"answer", toJson(Made.Said)},
      {"source", Made.Source},
      {"recorded_at", Made.RecordedAt},
      {"answer_file", loose::orNull(Made.AnswerFile)},
      {"trajectory_file", loose::orNull(Made.TrajectoryFile)},
      {"tokens", Made.Tokens},
      {"digest", Made.Digest},
      {"support",
       Made.isFinding() ? Json(nameOf(Made.Checked.support())) : Json()},
      {"quotes_unit", Made.Checked.QuotesUnit},
      {"reaches_unit", Made.Checked.ReachesReviewed},
      {"code", toJson(Made.Asked.Code)},
      {"cited_lines", Cited},
      {"outdated", Made.Outdated}};
  addStage(Made.Asked, Whole);
  if (Made.Outcome)
    Whole["outcome"] = nameOf(*Made.Outcome);
  if (Made.Cause)
    Whole["root_cause"] = {{"file", Made.Cause.File},
                           {"line", Made.Cause.Line},
                           {"text", Made.Cause.Text}};
  if (!Made.CarriedFrom.empty())
    Whole["carried_from"] = Made.CarriedFrom;
  return Whole;
}

fs::path stateFileOf(const fs::path &Directory) {
  return Directory / "review_state.json";
}

fs::path journalOf(const fs::path &Directory) {
  return Directory / "review_state.journal";
}

std::string journalLineOfRuling(const ReviewState &State) {
  return dumpJson({{"after", State.History.size() - 1},
                   {"verdict", toJson(State.History.back())}},
                  -1) +
         '\n';
}

std::string journalLineOfSetAside(const ReviewState &State) {
  return dumpJson({{"after", State.History.size()},
                   {"set_aside", setAsideJson(State.SetAside.back())}},
                  -1) +
         '\n';
}

ReviewState readState(const fs::path &Directory) {
  fs::path File = stateFileOf(Directory);
  ReviewState State;
  if (!fs::exists(File))
    return State;
  DeferredError Fault;
  std::vector<size_t> WithoutTies;
  Json Root = readJson(File, StateLimit, "history", [&](const Json &Item) {
    if (!Item.contains("quotes_unit"))
      WithoutTies.push_back(State.History.size());
    Fault.attempt([&] {
      State.remember(rulingFrom(
          Item, State.History.empty() ? nullptr : &State.History.back()));
    });
  });
  try {
    readHead(Root, State);
    Fault.raise();
  } catch (const InputError &Error) {
    throw InputError("cannot use {}: {}; correct it, or move it away to start "
                     "the review again",
                     File.string(), Error.what());
  }
  std::optional<Session> Home;
  for (size_t Place : WithoutTies)
    if (Ruling &Made = State.History[Place]; !Made.Checked.Claims.empty())
      inferTies(Made, (Home ? *Home : Home.emplace(Directory)).manifest());
  replayJournal(journalOf(Directory), State);
  return State;
}

Json headOf(const Session &Directory, const ReviewState &State) {
  Task Open = State.FollowUps.empty() ? Task() : State.FollowUps[0];
  const std::optional<Task> &Pending = State.Pending;
  Json Units = Json::array(), Marks = Json::array();
  for (const Candidate &Unit : State.Added)
    Units.push_back(toJson(Unit));
  for (const auto &[Id, Marked] : State.Marks)
    Marks.push_back({{"id", Id},
                     {"mark", nameOf(Marked.Mark)},
                     {"notes", Marked.Notes},
                     {"marked_at", Marked.MarkedAt}});
  return {{"schema", needsFormat2(State) ? "kreach.review-state/2"
                                         : "kreach.review-state/1"},
          {"current_rank", State.CurrentRank},
          {"manual_next_target", Open.Target},
          {"manual_next_prompt", Open.Question},
          {"manual_followup_depth", Open.Depth},
          {"pending_rank", Pending ? harnessRank(*Pending) : Json()},
          {"pending_target", Pending ? Pending->Target : ""},
          {"pending_prompt_source", State.PendingSource},
          {"pending_response_file", Directory.responseFile().string()},
          {"pending", Pending ? taskJson(*Pending) : Json()},
          {"repair_requested", State.RepairRequested},
          {"follow_ups", mapped(State.FollowUps, taskJson)},
          {"set_aside", mapped(State.SetAside, setAsideJson)},
          {"issued", mapped(State.Issued, taskJson)},
          {"added_units", Units},
          {"sweeps", mapped(State.Sweeps, sweepResultJson)},
          {"marks", Marks}};
}

void writeState(const Session &Directory, const ReviewState &State) {
  std::string Text;
  writeJsonWithList(
      headOf(Directory, State), "history", State.History.size(),
      [&](size_t I) { return toJson(State.History[I]); },
      [&](std::string_view Piece) { Text += Piece; });
  writeFile(stateFileOf(Directory.directory()), Text);
}

} // namespace kreach
