#include "Api.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kreach::detect {

Kind surfaceOf(const ModelEntry &Entry) {
  return Kind(size_t(Kind::Ioctl) +
              Entry.choice("signal", {"ioctl", "compat", "file-hook", "bpf",
                                      "skb", "xdp", "netlink"}));
}

uint8_t bitsOf(const ModelEntry &Entry) {
  int64_t Bits = Entry.number("bits", 64);
  if (Bits < 1 || Bits > 64)
    Entry.reject("\"bits\" must be from 1 to 64");
  return Bits;
}

class Api::Loader {
public:
  Loader(Api &Into, Program &Linked, KernelModel &Model)
      : Into(Into), Symbols(Linked.Symbols), Calls(Linked.graph()),
        Model(Model) {
    for (const CallSite &Site : Calls.Sites)
      if (Site.Kind == CallKind::Direct)
        Callees.push_back(Site.Through);
    for (const RecordLayout &Layout : Calls.Records)
      Records.push_back(Layout.Name);
    for (const Install &Stored : Calls.Installs)
      Slots.push_back(Stored.Slot);
    for (std::vector<Symbol> *Names : {&Callees, &Records, &Slots}) {
      std::ranges::sort(*Names);
      Names->erase(std::unique(Names->begin(), Names->end()), Names->end());
    }
  }

  void loadMemory();
  void loadLocking();
  void loadUntrusted();
  void loadAuthority();
  void loadSurfaces();

private:
  using Keys = std::initializer_list<std::string_view>;
  template <typename T>
  using Setter = llvm::function_ref<void(const ModelEntry &, T &)>;

  std::vector<Symbol> match(const ModelEntry &Entry, std::string_view Key,
                            std::span<const Symbol> Candidates);
  void calls(std::string_view Section, Keys Allowed, Setter<Role> Set);
  void data(const ModelEntry &Entry, std::string_view Key,
            Setter<DataRole> Set);
  Handlers handlers(const ModelEntry &Entry);

  static Position position(const ModelEntry &Entry, std::string_view Key,
                           int64_t Default = -1) {
    int64_t Value = Entry.number(Key, Default);
    if (Value < -1 || Value > 31)
      Entry.reject(fmt::format("\"{}\" must be a position from 0 to 31", Key));
    return Position(Value);
  }
  Symbol symbol(const ModelEntry &Entry, std::string_view Key) {
    return Symbols.intern(Entry.text(Key));
  }

  Api &Into;
  SymbolPool &Symbols;
  Graph Calls;
  KernelModel &Model;
  /// What a name with a '*' is matched against.
  std::vector<Symbol> Callees, Records, Slots;
};

std::vector<Symbol> Api::Loader::match(const ModelEntry &Entry,
                                       std::string_view Key,
                                       std::span<const Symbol> Candidates) {
  std::vector<Symbol> Found;
  for (const std::string &Name : Entry.list(Key)) {
    size_t Before = Found.size(), Star = Name.find('*');
    if (Star != std::string::npos) {
      std::string_view Prefix = std::string_view(Name).substr(0, Star);
      for (Symbol One : Candidates)
        if (Symbols[One].starts_with(Prefix) && matchesGlob(Name, Symbols[One]))
          Found.push_back(One);
    } else {
      // Allocation profiling renames the allocators behind their macros.
      for (Symbol One : {Symbols.find(Name), Symbols.find(Name + "_noprof")})
        if (One)
          Found.push_back(One);
    }
    if (Found.size() == Before)
      Model.noteUnmatched(Entry, Name);
  }
  return Found;
}

template <typename T>
static T &rowFor(Symbol Name, std::vector<uint32_t> &RowOf,
                 std::vector<T> &Rows) {
  if (Name >= RowOf.size())
    RowOf.resize(Name + 1);
  if (!RowOf[Name]) {
    RowOf[Name] = Rows.size();
    Rows.emplace_back();
  }
  return Rows[RowOf[Name]];
}

void Api::Loader::calls(std::string_view Section, Keys Allowed,
                        Setter<Role> Set) {
  for (const ModelEntry &Entry : Model.section(Section, Allowed)) {
    // A mistake in an entry is an error even if this build lacks its names.
    Role Trial;
    Set(Entry, Trial);
    for (Symbol Name : match(Entry, "names", Callees))
      Set(Entry, rowFor(Name, Into.RoleOf, Into.Roles));
  }
}

void Api::Loader::data(const ModelEntry &Entry, std::string_view Key,
                       Setter<DataRole> Set) {
  for (Symbol Name : match(Entry, Key, Records))
    Set(Entry, rowFor(Name, Into.DataOf, Into.Data));
}

Handlers Api::Loader::handlers(const ModelEntry &Entry) {
  Handlers Found{.Entry = &Entry};
  std::vector<Symbol> Filled = match(Entry, "slots", Slots);
  std::ranges::sort(Filled);
  if (!Filled.empty())
    for (const Install &Stored : Calls.Installs)
      if (std::ranges::binary_search(Filled, Stored.Slot))
        Found.Functions.push_back(Stored.Target);
  for (const std::string &Pattern : Entry.list("functions"))
    for (FunctionId Id = 0; Id < Calls.Functions.size(); ++Id)
      if (matchesGlob(Pattern, Calls.name(Id)))
        Found.Functions.push_back(Id);
  return Found;
}

void Api::Loader::loadMemory() {
  calls("allocators", {"names!", "size", "count", "zeroed", "managed"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Allocates = true;
          Is.Owned = !Entry.flag("managed");
          Is.Zeroes = Entry.flag("zeroed");
          Is.Size = position(Entry, "size");
          Is.Count = position(Entry, "count");
        });
  calls("copies", {"names!", "kind!", "to", "from", "length"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Copies =
              Transfer(1 + Entry.choice("kind", {"memory", "fill", "from_user",
                                                 "to_user", "from_input"}));
          Is.To = position(Entry, "to");
          Is.From = position(Entry, "from");
          Is.Length = position(Entry, "length");
        });
  calls("lengths", {"names!", "length!"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Length = position(Entry, "length");
        });
  calls("releases", {"names!", "kind!", "object", "counter", "delayed"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Drops = Drop(1 + Entry.choice("kind", {"free", "put", "handoff"}));
          Is.Object = position(Entry, "object", 0);
          Is.ByCounter = Entry.flag("counter");
          Is.Delayed = Entry.flag("delayed");
        });
  calls("holds", {"names!", "object", "counter"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Holds = true;
          Is.Object = position(Entry, "object", 0);
          Is.ByCounter = Entry.flag("counter");
        });
  calls("lookups", {"names!", "referenced"},
        [](const ModelEntry &Entry, Role &Is) {
          (Entry.flag("referenced") ? Is.Owned : Is.LooksUp) = true;
        });
  calls("error_pointers", {"names!", "kind!"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Errors = ErrorPointer(
              1 + Entry.choice("kind", {"test", "test_or_null", "convert"}));
        });
}

void Api::Loader::loadLocking() {
  calls("lock_operations", {"names!", "operation!", "lock"},
        [&](const ModelEntry &Entry, Role &Is) {
          Is.Locks = Locking(
              1 + Entry.choice("operation", {"acquire", "release", "assert",
                                             "initialise", "unwrap"}));
          Is.Lock = symbol(Entry, "lock");
        });
  for (const ModelEntry &Named :
       Model.section("lock_names", {"fields!", "lock!"}))
    data(Named, "fields", [&](const ModelEntry &Entry, DataRole &Is) {
      Is.Lock = symbol(Entry, "lock");
    });
  calls("rcu_operations", {"names!"},
        [](const ModelEntry &, Role &Is) { Is.UsesRcu = true; });
  calls("work_operations", {"names!", "operation!", "work"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Arms = Arming(1 + Entry.choice("operation", {"arm", "cancel",
                                                          "stop", "drain"}));
          Is.Work = position(Entry, "work", 0);
        });
  calls("waits", {"names!"},
        [](const ModelEntry &, Role &Is) { Is.Waits = true; });
}

void Api::Loader::loadUntrusted() {
  calls("untrusted_results", {"names!", "origin!", "contents", "bits"},
        [&](const ModelEntry &Entry, Role &Is) {
          Is.Untrusted = symbol(Entry, "origin");
          Is.GivesContents = Entry.flag("contents");
          Is.Bits = bitsOf(Entry);
        });
  calls("conversions", {"names!"},
        [](const ModelEntry &, Role &Is) { Is.Converts = true; });
  calls("attribute_readers", {"names!"},
        [](const ModelEntry &, Role &Is) { Is.ReadsAttribute = true; });
  calls("attribute_parsers", {"names!", "attributes!", "policy!", "strict"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Attributes = position(Entry, "attributes");
          Is.Policy = position(Entry, "policy");
          Is.Strict = Entry.flag("strict");
        });
  for (const ModelEntry &Source :
       Model.section("untrusted_data", {"origin!", "records", "fields"}))
    for (std::string_view Key : {"records", "fields"})
      data(Source, Key, [&](const ModelEntry &Entry, DataRole &Is) {
        Is.Untrusted = symbol(Entry, "origin");
      });
  for (const ModelEntry &Entry :
       Model.section("attribute_validators", {"slots!"}))
    data(Entry, "slots",
         [](const ModelEntry &, DataRole &Is) { Is.Validates = true; });
  for (const ModelEntry &Entry :
       Model.section("attribute_policies", {"records!", "limits"})) {
    data(Entry, "records",
         [](const ModelEntry &, DataRole &Is) { Is.IsPolicy = true; });
    data(Entry, "limits",
         [](const ModelEntry &, DataRole &Is) { Is.LimitsAttribute = true; });
  }
  for (const ModelEntry &Entry : Model.section("bookkeeping", {"records!"}))
    data(Entry, "records",
         [](const ModelEntry &, DataRole &Is) { Is.Bookkeeping = true; });
  for (const ModelEntry &Entry :
       Model.section("untrusted_parameters",
                     {"origin!", "functions", "slots", "parameter", "bits"}))
    Into.UntrustedParameters.push_back(handlers(Entry));
}

void Api::Loader::loadAuthority() {
  calls("capability_scopes", {"names!", "scope!"},
        [](const ModelEntry &Entry, Role &Is) {
          Is.Capability =
              Scope(1 + Entry.choice("scope", {"initial", "given", "object"}));
        });
  calls("sibling_checks", {"names!", "check"},
        [&](const ModelEntry &Entry, Role &Is) {
          Is.IsCheck = true;
          if (Entry.has("check"))
            Is.Check = symbol(Entry, "check");
        });
  for (const ModelEntry &Entry : Model.section(
           "namespaces", {"records", "capabilities", "caller_fields"})) {
    data(Entry, "records",
         [](const ModelEntry &Own, DataRole &Is) { Is.Namespaced = &Own; });
    data(Entry, "caller_fields",
         [](const ModelEntry &, DataRole &Is) { Is.OfCaller = true; });
  }
}

void Api::Loader::loadSurfaces() {
  for (const ModelEntry &Surface : Model.section(
           "surfaces", {"signal!", "functions", "slots", "records"})) {
    data(Surface, "records", [](const ModelEntry &Entry, DataRole &Is) {
      Is.Surface = surfaceOf(Entry);
    });
    Into.Surfaces.push_back(handlers(Surface));
  }
}

Api::Api(Program &Linked, KernelModel &Model) {
  Loader Load(*this, Linked, Model);
  Load.loadMemory();
  Load.loadLocking();
  Load.loadUntrusted();
  Load.loadAuthority();
  Load.loadSurfaces();
}

} // namespace kreach::detect
