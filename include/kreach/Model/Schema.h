// The schema of the kernel model: each kind of entry, with its keys and their
// types. docs/kernel-model.md says what they mean.
#pragma once

#include "kreach/Model/Rule.h"

namespace kreach::model {

// Entries that are one list.

struct NameList : Rule {
  Names All = list("names!");
};
struct FunctionList : Rule {
  Names All = list("functions!");
};
struct SlotList : Rule {
  Names All = list("slots!");
};
struct RecordList : Rule {
  Names All = list("records!");
};

struct Conventions : Rule {
  Names IsError = list("is_error"), IsErrorOrNull = list("is_error_or_null"),
        SameValue = list("same_value"), Denials = list("denials"),
        InitialNamespace = list("initial_namespace"),
        NameSuffixes = list("name_suffixes"),
        ZeroingFlags = list("zeroing_flags"),
        UnfailingFlags = list("unfailing_flags"),
        QuietFlags = list("quiet_flags"), LockWrappers = list("lock_wrappers"),
        StartMacros = list("start_macros"),
        ExportMacros = list("export_macros"), Removers = list("removers"),
        SymbolLookups = list("symbol_lookups");
};

/// A function with the word Does in its name is undone by the one that has one
/// of UndoneBy in its place.
struct Opposite : Rule {
  std::string Does = text("word!");
  Names UndoneBy = list("undone_by!");
};

/// What a macro in a function's declaration says of that function.
struct Annotation : Rule {
  enum Meaning : uint8_t { Allocates, Reallocates, Acquires, Releases };
  Names Macros = list("names!");
  Meaning Means = choice<Meaning>(
      "means!", {"allocates", "reallocates", "acquires", "releases"});
};

// Calls that the text does not show.

struct Deferred : Rule {
  Names Slots = list("slots!"), Records = list("records"),
        QueuedBy = list("queued_by");
  bool MustBeQueued = flag("must_be_queued");
};
struct PointerFlow : Rule {
  Names From = list("from!");
  std::string To = text("to!");
};
struct Dispatcher : Rule {
  Names Functions = list("functions!"), From = list("from!");
  std::string Slots = text("slots!");
  bool Only = flag("only");
};
struct KeyedCall : Rule {
  std::string Slot = text("slot!"), Key = text("key!");
};
struct Chain : Rule {
  std::string Slot = text("slot!");
  Names JoinedBy = list("joined_by!"), CalledBy = list("called_by!");
};
struct StaticCall : Rule {
  std::string Trampoline = text("trampoline!"), Key = text("key"),
              Update = text("update"), Field = text("field");
};

// Entry points.

enum class FileAccess : uint8_t { Any, Read, Write, NoFile };

/// Picks rows of the kernel's tables.
struct RowFilter : Rule {
  Names Slots = list("slots!"), Except = list("except"), When = list("when"),
        Files = list("files");
};
struct Handler : RowFilter {
  std::string Kind = text("kind"), Name = text("name", "{slot}"),
              Detail = text("detail"), Syscall = text("syscall"),
              Type = text("type"), TypeField = text("type_field");
  Names Syscalls = list("syscalls");
  Actor Who = actor("actor");
  bool IsCommand = flag("command"), IsSubcommand = flag("subcommand"),
       KernelCallsToo = flag("kernel_calls_too");
  std::optional<int64_t> Cost = number("cost");
  FileAccess Access =
      choice("access", {"any", "read", "write"}, FileAccess::NoFile);
  Position WriteArgument = position("write_argument");
};
struct Command : Rule {
  Names Functions = list("functions!");
  Position Argument = Position(number("argument", 0, 31).value_or(0));
  std::string Kind = text("kind"), Syscall = text("syscall"),
              SeenBy = text("seen_by");
  bool IsSubcommand = flag("subcommand");
};
struct Root : Rule {
  std::string Kind = text("kind!"), Name = text("name"),
              Detail = text("detail"), Syscall = text("syscall"),
              Gate = text("gate");
  Names Functions = list("functions"), Sections = list("sections"),
        Macros = list("macros"), NamedIn = list("named_in"),
        Arch = list("arch");
  Actor Who = actor("actor");
  Level Privilege = level("privilege");
  int64_t Cost = number("cost").value_or(8);
};
struct SyscallAbi : Rule {
  std::string Prefix = text("prefix!"), Alias = text("alias"),
              Label = text("label");
  Names Functions = list("functions!"), Arch = list("arch"),
        Needs = list("needs"), Except = list("except"), Tables = list("table"),
        Abis = list("abis"), Unlisted = list("unlisted");
  bool IsCompat = flag("compat");
  int64_t Cost = number("cost").value_or(0);
};
struct SyscallCost : Rule {
  Names Syscalls = list("syscalls!");
  int64_t Cost = *number("cost!");
};
struct SyscallVariant : Rule {
  Names Syscalls = list("syscalls!");
  std::string Of = text("of!");
};
struct File : Rule {
  std::string Kind = text("kind!"), Name = text("name!"), Mode = text("mode"),
              DefaultMode = text("default_mode");
  Names Slots = list("slots"), Tables = list("tables"), When = list("when"),
        Files = list("files"), UsernsOwns = list("userns_owns");
  Level Least = level("least"), Owner = level("owner", Level::Root);
};
struct Handle : SlotList {
  bool FromFields = flag("from_fields");
};
struct InputRead : NameList {
  Actor Who =
      choice<Actor>("actor!", {"", "network", "peripheral", "image", "guest"});
  std::string Kind = text("kind!"), Detail = text("detail"),
              Syscall = text("syscall");
  Names Files = list("files"), Except = list("except");
  bool IsStream = flag("stream"), HandsOn = flag("hands_on");
};
struct FileNote : Rule {
  std::string Name = text("name!"), Note = text("note!");
};

// Gates.

struct CapabilityGate : Rule {
  Names Functions = list("functions!");
  std::string Capability = text("capability");
  Position CapabilityArgument = position("capability_argument"),
           NamespaceArgument = position("namespace_argument");
  Level Privilege = level("privilege", Level::Root);
  bool GrantsOnZero = flag("grants_on_zero");
};
struct TableGate : RowFilter {
  std::string Kind = text("kind!"), Detail = text("detail!"),
              CheckedAt = text("checked_at");
  Level Privilege = level("privilege"), Setup = level("setup");
  Names CheckedIn = list("checked_in"),
        SparesKernelWhen = list("spares_kernel_when");
  bool SparesKernel = flag("spares_kernel");
};
struct FunctionGate : Rule {
  Names Functions = list("functions"), Records = list("records");
  std::string Kind = text("kind!"), Detail = text("detail!");
  Level Privilege = level("privilege"), Setup = level("setup");
};
struct Tunable : Rule {
  std::string Kind = text("kind!"), Path = text("path!"), Name = text("name!");
  Names Slots = list("slot!"), UsernsOwns = list("userns_owns"),
        RegisteredBy = list("registered_by");
  std::string Child = text("child");
};

struct StaticKey : Rule {
  Names Records = list("records!"), TestedBy = list("tested_by!");
  Position Inverted = position("inverted_argument");
};
/// Functions that one value of a sysctl makes useless.
struct Switched : FunctionList {
  std::string Sysctl = text("sysctl");
  int64_t ClosedAt = number("closed_at", 0, 4).value_or(0);
};
struct UserNamespaces : Switched {
  Names Syscalls = list("syscalls!"), SeenBy = list("seen_by");
  std::string Flag = text("flag");
  Position Argument = position("argument", 0);
};
struct HandleMaker : Rule {
  std::string Slot = text("slot!"), Tables = text("tables!"),
              Key = text("key!"), Name = text("name!");
  Names Syscalls = list("syscalls!"), SeenBy = list("seen_by");
  Position Argument = position("argument", 0);
};
struct ModuleLoader : Switched {
  Position Argument = position("argument", 0);
  Names ExtendsIn = list("extends_in");
};
struct Modules : Rule {
  Names Sections = list("sections"), AliasPrefixes = list("alias_prefixes"),
        HardwareTables = list("hardware_tables"),
        HardwareAliases = list("hardware_aliases"),
        SoftDependencies = list("soft_dependencies");
  std::string Syscall = text("syscall"), Gate = text("gate");
};

// Choosing a path.

struct Boundary : SlotList {
  bool CarriesData = flag("carries_data");
};
struct Completion : Rule {
  Names StartedBy = list("started_by!"), Runs = list("runs!"),
        Interrupts = list("interrupts");
};
struct LifeCycle : Rule {
  Names Functions = list("functions"), Slots = list("slots"),
        DriverCalls = list("driver_calls"), DriverNames = list("driver_names"),
        OnUse = list("on_use"), Questions = list("questions");
  Level Privilege = level("privilege", Level::Root);
};
struct Selector : Rule {
  Names Functions = list("functions!"), Slots = list("slots!"),
        When = list("when"), Paths = list("paths"), Any = list("any");
};
struct Iterator : Rule {
  Names OpenedBy = list("opened_by!"), RunBy = list("run_by!");
  std::string Slot = text("slot!");
};
struct Detour : Rule {
  Names Functions = list("functions"), Slots = list("slots");
  std::string Doubt = text("doubt");
  bool OtherObject = flag("other_object");
  std::optional<int64_t> Cost = number("cost");
};
struct ObjectKind : Rule {
  Names Tables = list("tables!"), Objects = list("objects!");
  bool ByDirectory = choice<bool>("by!", {"pairing", "directory"});
  std::string WholeWith = text("whole_with");
};
struct InputRange : Rule {
  Actor Who =
      choice<Actor>("actor!", {"", "network", "peripheral", "image", "guest"});
  Names Files = list("files"), Except = list("except"),
        Carriers = list("carriers"), Messages = list("messages");
};
struct InputEnd : FunctionList {
  bool SparesDevices = flag("spares_devices");
};
struct Lifetimes : Rule {
  Names BootSections = list("boot_sections"),
        HandleTables = list("handle_tables"), FileTables = list("file_tables"),
        LastingSlots = list("lasting_slots"),
        StackCallbacks = list("stack_callbacks"),
        OwnersCallbacks = list("owners_callbacks"),
        Constructors = list("constructors");
};

// Memory, locks and work.

enum class Transfer : uint8_t { No, Memory, Fill, FromUser, ToUser, FromInput };
enum class Drop : uint8_t { No, Free, Put, Handoff };
enum class Locking : uint8_t {
  No,
  Acquire,
  Release,
  Assert,
  Initialise,
  Unwrap
};
/// Cancel waits for the handler and Stop does not; Drain empties a whole queue.
enum class Arming : uint8_t { No, Arm, Cancel, Stop, Drain };

struct AllocatorName : NameList {
  bool Zeroed = flag("zeroed"), Managed = flag("managed");
};
struct Allocator : AllocatorName {
  Position Size = position("size"), Count = position("count");
  bool Unfailing = flag("unfailing");
};
struct Copy : NameList {
  Transfer Kind = choice<Transfer>(
      "kind!", {"", "memory", "fill", "from_user", "to_user", "from_input"});
  Position To = position("to"), From = position("from"),
           Length = position("length");
};
struct Length : NameList {
  Position Argument = position("length!");
};
struct StringReader : NameList {
  Position Argument = position("string", 0);
  bool IsLimited = flag("limited");
};
struct CountedTransfer : NameList {
  Position To = position("to!");
};
struct Assertion : NameList {
  bool Halts = flag("halts");
};
struct Hold : NameList {
  Position Object = position("object", 0);
  bool ByCounter = flag("counter");
};
struct Release : Hold {
  Drop Kind = choice<Drop>("kind!", {"", "free", "put", "handoff"});
  bool Delayed = flag("delayed");
};
struct ObjectOperation : NameList {
  enum Effect : uint8_t { Read, Write, Increment, Decrement, Publish, Unlink };
  Effect Does =
      choice<Effect>("operation!", {"read", "write", "increment", "decrement",
                                    "publish", "unlink"});
  Position Object = position("object", 0), Amount = position("amount");
};
struct Lookup : NameList {
  bool Referenced = flag("referenced");
};
struct LockOperation : NameList {
  Locking Does =
      choice<Locking>("operation!", {"", "acquire", "release", "assert",
                                     "initialise", "unwrap"});
  std::string Lock = text("lock");
};
struct LockAttempt : NameList {
  bool HeldIfZero = choice<bool>("held_if!", {"nonzero", "zero"});
};
struct LockName : Rule {
  Names Fields = list("fields!");
  std::string Lock = text("lock!");
};
struct WorkOperation : NameList {
  Arming Does =
      choice<Arming>("operation!", {"", "arm", "cancel", "stop", "drain"});
  Position Work = position("work", 0);
};

struct WorkRecord : RecordList {
  bool IsQueued = flag("queued");
};

// Untrusted input, and who may send it.

struct UntrustedResult : NameList {
  std::string Whose = text("origin!");
  bool Contents = flag("contents");
  uint8_t Bits = bits("bits");
};
struct UntrustedData : Rule {
  std::string Whose = text("origin!");
  Names Records = list("records"), Fields = list("fields"),
        Types = list("types"), Files = list("files"),
        Validated = list("validated");
  bool IsStored = flag("stored");
};
/// Picks functions by name, or by a slot that they fill.
struct FunctionFilter : Rule {
  Names Functions = list("functions"), Slots = list("slots");
};
struct UntrustedParameter : FunctionFilter {
  std::string Whose = text("origin!");
  Position Parameter = position("parameter");
  uint8_t Bits = bits("bits");
};
struct Buffer : Rule {
  Names Start = list("start"), Length = list("length!"),
        Memory = list("memory"), Extent = list("extent"),
        InputQueues = list("input_queues"), ReceivedBy = list("received_by"),
        EnsuredBy = list("ensured_by"), ConsumedBy = list("consumed_by"),
        MovedBy = list("moved_by"), KeptBy = list("kept_by");
};
struct ReceivedBuffer : FunctionFilter {
  Position Object = position("object"), Data = position("data"),
           Length = position("length");
  uint32_t Least = number("least").value_or(0);
};
struct AttributeParser : NameList {
  Position Attributes = position("attributes!"), Policy = position("policy!");
  bool Strict = flag("strict");
};
struct AttributePolicy : RecordList {
  Names Limits = list("limits");
};
struct Namespace : Rule {
  Names Records = list("records"), Capabilities = list("capabilities"),
        CallerFields = list("caller_fields");
};
struct SiblingCheck : NameList {
  std::string Check = text("check");
};
struct Surface : FunctionFilter {
  static inline const Names Signals = {"ioctl", "compat", "file-hook", "bpf",
                                       "skb",   "xdp",    "netlink"};
  std::string Signal = Signals[choice<size_t>("signal!", Signals)];
  Names Records = list("records");
};

// Patch triage.

struct OutsideImage : Rule {
  std::string What = text("what!");
  Names Paths = list("paths!");
};
struct Logging : NameList {
  bool NeedsString = flag("needs_string"), IsTracepoint = flag("tracepoint");
};
struct AlwaysRunning : FunctionList {
  Names Slots = list("slots");
  int64_t Depth = number("depth").value_or(5);
};
struct Bus : Rule {
  enum Emulation : uint8_t { All, ById, ByName, Some, NoDevice };
  Emulation Emulated = choice<Emulation>(
      "emulated!", {"all", "by_id", "by_name", "some", "none"});
  Names Drivers = list("drivers!");
  std::string Name = text("bus"), Table = text("table");
  bool IsSoftware = flag("software");
};
struct EmulatedDevice : Rule {
  std::string Bus = text("bus!"), Name = text("name!"),
              Class = text("class", "0");
  Names Ids = list("id!");
};
struct VirtualDriver : Rule {
  Names Calls = list("calls"), Paths = list("paths"),
        Publishers = list("publishers");
};
struct DriverTree : Rule {
  std::string Directory = text("directory!");
  int64_t VendorDepth = *number("vendor_depth!");
};

} // namespace kreach::model
