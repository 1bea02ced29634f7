#include "kreach/Advise/Repair.h"
#include "AdviceParts.h"
#include "Worktree.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/History/BugRecord.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// A model may not vouch for anyone, nor slip a second diff into the message.
std::string cleanMessage(std::string_view Message) {
  static const Regex Refused(
      R"(^\s*(?:(?i:[\w-]+-by|cc|from|date|subject):|---|\+\+\+ |@@ |diff -|Index: |From ))");
  std::string Text = printable(Message), Kept;
  for (std::string_view Line : splitLines(Text))
    if (!Refused.matches(Line))
      (Kept += Line) += '\n';
  return std::string(trim(Kept));
}

class RepairLoop {
public:
  RepairLoop(Advisor &Taught, const Advice &Given, const AdviceOptions &Options,
             const Runner &Llm, const RepairRequest &Request)
      : Taught(Taught), Kernel(Taught.code().index()), Given(Given),
        Options(Options), Llm(Llm), Request(Request) {}

  RepairResult run() && {
    while (Result.Rounds.size() < Request.Rounds) {
      note("round {} of {}: drafting", Result.Rounds.size() + 1,
           Request.Rounds);
      RepairRound Done = round();
      Result.Rounds.push_back(Done);
      if (Done.Outcome == "accepted" || Done.Outcome == "no-answer" ||
          Done.Outcome == "unreviewed")
        break;
    }
    return std::move(Result);
  }

private:
  RunResult ask(const std::string &Step, Json Values) {
    RunRequest Run = Request.Run;
    Run.AnswerSchema = readText(
        profilesDirectory() / "schemas" / (Step + "-answer.json"), MiB);
    Values["guidance"] = Request.Guidance;
    Values["answer_schema"] = fenced(Run.AnswerSchema, "json");
    Run.Prompt = renderTemplate(Step + ".md", Values, Request.Templates);
    RunResult Reply = Llm.run(Run);
    Result.Tokens += Reply.Tokens.total();
    return Reply;
  }

  RepairRound round() {
    Json Earlier = Json::object();
    if (!Result.Rounds.empty())
      Earlier = {{"previous", fenced(LastAnswer, "json")},
                 {"feedback", fenced(Result.Rounds.back().Feedback)}};
    RunResult Reply = ask("repair-draft", Earlier);
    if (!Reply.answered())
      return {"no-answer", Reply.Error};
    LastAnswer = Reply.Answer;
    Json Answer = parseJson(Reply.Answer, "the model's draft");

    Worktree Scratch(Kernel);
    try {
      for (const Json &Edit : Answer["edits"])
        Scratch.replace(Edit["file"], Edit["old"], Edit["new"]);
    } catch (const InputError &Error) {
      return {"does-not-apply", Error.what()};
    }
    std::string Diff = Scratch.diff();
    if (Diff.empty())
      return {"does-not-apply", "the edits change nothing"};
    Worktree::Compiled Checked = Scratch.compile();
    if (!Checked.Errors.empty())
      return {"does-not-compile", Checked.Errors};
    Result.Patch = patchFile(Answer, Diff, Checked.Unchecked);
    if (Request.Keep)
      Request.Keep(Result.Patch);
    return review();
  }

  RepairRound review() {
    Draft Patch(readPatches(Result.Patch, "the model's draft"));
    // The model has no log to find the commit in.
    Patch.HasMessage = false;
    Advice Again = Taught.advise(Given.Report, &Patch, Options);
    RunResult Reply = ask("repair-review",
                          {{"patch", fenced(Result.Patch, "diff")},
                           {"checks", fenced(draftText(*Again.Review) +
                                             concernsText(Again.Concerns))}});
    if (!Reply.answered())
      return {"unreviewed", Reply.Error};
    Json Verdict = parseJson(Reply.Answer, "the model's review");
    std::string Feedback;
    for (const Json &Objection : Verdict["objections"])
      Feedback += fmt::format("  {:14} {}\n", "reviewer",
                              oneLine(Objection.get<std::string>(), 4 * KiB));
    return {Verdict["accept"] == true ? "accepted" : "objections",
            Feedback + findingsText(Again.Review->Findings)};
  }

  std::string patchFile(const Json &Answer, const std::string &Diff,
                        const std::vector<std::string> &Unchecked) const {
    const std::string &Extid = Given.Report.Extid;
    return fmt::format(
        "Subject: [PATCH] UNTESTED: {}\n\n{}\n\n"
        "A language model wrote this patch. It is untested at run time: it "
        "has\n"
        "not been booted or tried against the crash.\n{}---\n{}\n\n{}",
        oneLine(Answer["subject"].get<std::string>()),
        cleanMessage(Answer["message"].get<std::string>()),
        Extid.empty()
            ? ""
            : fmt::format(
                  "\nReported-by: syzbot+{0}@syzkaller.appspotmail.com\n"
                  "Closes: {1}/bug?extid={0}\n",
                  Extid, SyzbotDashboard),
        Unchecked.empty() ? "Clang's front end accepts it with this config. It "
                            "was not linked."
                          : "Not compiled, as this config does not build it: " +
                                join(Unchecked, ", "),
        Diff);
  }

  Advisor &Taught;
  const Index &Kernel;
  const Advice &Given;
  const AdviceOptions &Options;
  const Runner &Llm;
  const RepairRequest &Request;
  RepairResult Result;
  std::string LastAnswer;
};

} // namespace

RepairResult repair(Advisor &Taught, const Advice &Given,
                    const AdviceOptions &Options, const Runner &Llm,
                    const RepairRequest &Request) {
  return RepairLoop(Taught, Given, Options, Llm, Request).run();
}

} // namespace kreach
