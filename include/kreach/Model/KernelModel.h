// The kernel model: what kreach knows of the kernel's APIs and tables. Each
// JSON file maps section names to lists of entries, and the files' lists are
// joined. All of it is read and checked when the model is made.
#pragma once

#include "kreach/Model/Schema.h"
#include "kreach/Support/Files.h"
#include <map>
#include <memory>
#include <set>

namespace kreach {

class KernelModel {
  struct Documents;
  // First, since the sections are read from it.
  std::shared_ptr<Documents> Unread;
  template <typename Entry> struct Section : std::vector<Entry> {
    Section(KernelModel *Model, std::string_view Name);
  };

public:
  /// Reads the files in profiles/kernel, then the user's files or directories.
  /// Throws InputError, naming the entry, for any mistake in them.
  explicit KernelModel(const std::vector<std::string> &Users = {});

  Section<model::Conventions> Conventions{this, "conventions"};
  Section<model::Annotation> Annotations{this, "annotations"};

  Section<model::Deferred> Deferred{this, "deferred"};
  Section<model::PointerFlow> PointerFlows{this, "pointer_flows"};
  Section<model::Dispatcher> Dispatchers{this, "dispatchers"};
  Section<model::KeyedCall> KeyedCalls{this, "keyed_calls"};
  Section<model::Chain> Chains{this, "chains"};
  Section<model::StaticCall> StaticCalls{this, "static_calls"};

  Section<model::Handler> Handlers{this, "handlers"};
  Section<model::Command> Commands{this, "commands"};
  Section<model::Root> Roots{this, "roots"};
  Section<model::SyscallAbi> Syscalls{this, "syscalls"};
  Section<model::SyscallCost> SyscallCosts{this, "syscall_costs"};
  Section<model::SyscallVariant> SyscallVariants{this, "syscall_variants"};
  Section<model::NameList> EssentialSyscalls{this, "essential_syscalls"};
  Section<model::File> Files{this, "files"};
  Section<model::FileNote> FileNotes{this, "file_notes"};
  Section<model::Handle> Handles{this, "handles"};
  Section<model::InputRead> InputReads{this, "input_reads"};

  Section<model::CapabilityGate> CapabilityGates{this, "capability_gates"};
  Section<model::TableGate> TableGates{this, "table_gates"};
  Section<model::FunctionGate> FunctionGates{this, "function_gates"};
  Section<model::Tunable> Tunables{this, "tunables"};
  Section<model::StaticKey> StaticKeys{this, "static_keys"};
  Section<model::UserNamespaces> UserNamespaces{this, "user_namespaces"};
  Section<model::HandleMaker> HandleMakers{this, "handle_makers"};
  Section<model::Modules> Modules{this, "modules"};
  Section<model::ModuleLoader> ModuleLoaders{this, "module_loaders"};

  Section<model::Boundary> Boundaries{this, "boundaries"};
  Section<model::Completion> Completions{this, "completions"};
  Section<model::LifeCycle> LifeCycles{this, "life_cycles"};
  Section<model::Selector> Selectors{this, "selectors"};
  Section<model::Iterator> Iterators{this, "iterators"};
  Section<model::Detour> Detours{this, "detours"};
  Section<model::ObjectKind> ObjectKinds{this, "object_kinds"};
  Section<model::InputRange> InputRanges{this, "input_ranges"};
  Section<model::InputEnd> InputEnds{this, "input_ends"};
  Section<model::Lifetimes> Lifetimes{this, "lifetimes"};

  Section<model::Allocator> Allocators{this, "allocators"};
  Section<model::AllocatorName> AllocatorNames{this, "allocator_names"};
  Section<model::Copy> Copies{this, "copies"};
  Section<model::Length> Lengths{this, "lengths"};
  Section<model::StringReader> StringReaders{this, "string_readers"};
  Section<model::CountedTransfer> CountedTransfers{this, "counted_transfers"};
  Section<model::NameList> Reservations{this, "reservations"};
  Section<model::Assertion> Assertions{this, "assertions"};
  Section<model::Opposite> Opposites{this, "opposites"};
  Section<model::RecordList> Collections{this, "collections"};
  Section<model::NameList> ListWalks{this, "list_walks"};
  Section<model::Release> Releases{this, "releases"};
  Section<model::Hold> Holds{this, "holds"};
  Section<model::ObjectOperation> ObjectOperations{this, "object_operations"};
  Section<model::RecordList> LogRecords{this, "log_records"};
  Section<model::Lookup> Lookups{this, "lookups"};
  Section<model::LockOperation> LockOperations{this, "lock_operations"};
  Section<model::LockAttempt> LockAttempts{this, "lock_attempts"};
  Section<model::LockName> LockNames{this, "lock_names"};
  Section<model::NameList> RcuOperations{this, "rcu_operations"};
  Section<model::NameList> GracePeriods{this, "grace_periods"};
  Section<model::WorkOperation> WorkOperations{this, "work_operations"};
  Section<model::WorkRecord> WorkRecords{this, "work_records"};
  Section<model::NameList> Waits{this, "waits"};

  Section<model::UntrustedResult> UntrustedResults{this, "untrusted_results"};
  Section<model::UntrustedData> UntrustedData{this, "untrusted_data"};
  Section<model::UntrustedParameter> UntrustedParameters{
      this, "untrusted_parameters"};
  Section<model::Buffer> Buffers{this, "buffers"};
  Section<model::ReceivedBuffer> ReceivedBuffers{this, "received_buffers"};
  Section<model::NameList> Conversions{this, "conversions"};
  Section<model::RecordList> Bookkeeping{this, "bookkeeping"};
  Section<model::NameList> AttributeReaders{this, "attribute_readers"};
  Section<model::NameList> AttributeWriters{this, "attribute_writers"};
  Section<model::AttributeParser> AttributeParsers{this, "attribute_parsers"};
  Section<model::AttributePolicy> AttributePolicies{this, "attribute_policies"};
  Section<model::SlotList> AttributeValidators{this, "attribute_validators"};
  Section<model::Namespace> Namespaces{this, "namespaces"};
  Section<model::SiblingCheck> SiblingChecks{this, "sibling_checks"};
  Section<model::Surface> Surfaces{this, "surfaces"};

  Section<model::OutsideImage> OutsideImage{this, "outside_image"};
  Section<model::Logging> Logging{this, "logging"};
  Section<model::NameList> PureFunctions{this, "pure_functions"};
  Section<model::AlwaysRunning> AlwaysRunning{this, "always_running"};
  Section<model::SlotList> Teardown{this, "teardown"};
  Section<model::Bus> Buses{this, "buses"};
  Section<model::EmulatedDevice> EmulatedDevices{this, "emulated_devices"};
  Section<model::VirtualDriver> VirtualDrivers{this, "virtual_drivers"};
  Section<model::DriverTree> DriverTrees{this, "driver_trees"};

  /// The user's files, and the directories that they were found in.
  std::vector<std::string> UserFiles;
  /// Changes when any file does.
  uint64_t Fingerprint = 0;
  /// Every string in the files.
  std::set<std::string, std::less<>> Words;

  /// The names that match nothing in this build, each with its entry, and
  /// whether that is the user's.
  std::map<std::string, bool> Unmatched;
  void noteUnmatched(const model::Rule &Entry, std::string_view Name) {
    Unmatched[(Entry.Origin + ": ").append(Name)] |= Entry.IsUsers;
  }
};

} // namespace kreach
