// kernel-harness's fields come first and keep their meaning: a follow-up has a
// null rank, and the manual_* fields describe the first open one.
#include "Fields.h"
#include "kreach/Review/State.h"

namespace kreach {
namespace {

constexpr unsigned StateVersion = 1;
constexpr size_t StateLimit = 512 * MiB;

fs::path stateFile(const Session &Directory) {
  return Directory.directory() / "review_state.json";
}

Json harnessRank(const Task &Asked) {
  return Asked.Depth ? Json() : Json(Asked.Rank);
}

Json taskJson(const Task &Asked) {
  return {{"unit", Asked.Rank},
          {"follow_up", Asked.Depth},
          {"target", Asked.Target},
          {"question", Asked.Question}};
}

Task taskFrom(const Json &Object) {
  return {field<unsigned>(Object, "unit"), field<unsigned>(Object, "follow_up"),
          field(Object, "target"), field(Object, "question")};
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
              .Digest = field(Item, "digest")};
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

ReviewState stateFrom(const Json &Root) {
  ReviewState State;
  State.Versioned = schemaVersion(Root, "review-state", StateVersion);
  State.CurrentRank = field<unsigned>(Root, "current_rank", 1);
  State.PendingSource = field(Root, "pending_prompt_source");
  for (const Json &Item : listField(Root, "history"))
    State.History.push_back(rulingFrom(
        Item, State.History.empty() ? nullptr : &State.History.back()));
  if (!State.Versioned) {
    readHarnessProgress(Root, State);
    return State;
  }
  for (const Json &Item : listField(Root, "follow_ups"))
    State.FollowUps.push_back(taskFrom(Item));
  for (const Json &Item : listField(Root, "set_aside"))
    State.SetAside.push_back({taskFrom(Item), field(Item, "reason")});
  if (const Json &Pending = member(Root, "pending"); !Pending.is_null())
    State.Pending = taskFrom(Pending);
  State.RepairRequested = field<bool>(Root, "repair_requested");
  return State;
}

} // namespace

Json toJson(const Ruling &Made) {
  return {{"rank", harnessRank(Made.Asked)},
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
          {"answer_file", nullIfEmpty(Made.AnswerFile)},
          {"trajectory_file", nullIfEmpty(Made.TrajectoryFile)},
          {"tokens", Made.Tokens},
          {"digest", Made.Digest}};
}

ReviewState readState(const Session &Directory) {
  fs::path File = stateFile(Directory);
  if (!fs::exists(File))
    return {};
  Json Root = readJson(File, StateLimit);
  try {
    return stateFrom(Root);
  } catch (const InputError &Error) {
    throw InputError("cannot use {}: {}; correct it, or move it away to start "
                     "the review again",
                     File.string(), Error.what());
  }
}

Json stateJson(const Session &Directory, const ReviewState &State) {
  Json History = Json::array(), FollowUps = Json::array(),
       SetAside = Json::array();
  for (const Ruling &Made : State.History)
    History.push_back(toJson(Made));
  for (const Task &Open : State.FollowUps)
    FollowUps.push_back(taskJson(Open));
  for (const SetAsideTask &Each : State.SetAside) {
    SetAside.push_back(taskJson(Each.Asked));
    SetAside.back()["reason"] = Each.Reason;
  }
  Task Open = State.FollowUps.empty() ? Task() : State.FollowUps[0];
  const std::optional<Task> &Pending = State.Pending;
  return {{"schema", fmt::format("kreach.review-state/{}", StateVersion)},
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
          {"follow_ups", FollowUps},
          {"set_aside", SetAside},
          {"history", History}};
}

void writeState(const Session &Directory, const ReviewState &State) {
  writeFile(stateFile(Directory), dumpJson(stateJson(Directory, State)) + '\n');
}

} // namespace kreach
