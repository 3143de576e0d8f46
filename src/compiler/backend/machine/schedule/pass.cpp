// Describes each straight run of machine instructions to order.cpp, and rearranges it. That happens
// before registers are allocated, and again afterwards for the sake of spills and merged blocks.

// ScheduleDAG's layout depends on NDEBUG, which must therefore be as it was when LLVM was built.
#include <llvm/Config/abi-breaking.h>
#if !LLVM_ENABLE_ABI_BREAKING_CHECKS && !defined(NDEBUG)
#define NDEBUG
#endif

#include "compiler/backend/machine/schedule/pass.hpp"

#include "compiler/backend/machine/schedule/order.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/ScheduleDAGInstrs.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

// RISC-V leaves 28 to the allocator, which needs some slack to do without spills.
constexpr int usableRegisters = 27;
// Instructions. The time to schedule a run grows with the square of its length.
constexpr unsigned longestRun = 6000;

bool readsLocalMemory(const MachineInstr &load)
{
    return all_of(load.memoperands(), [](const MachineMemOperand *access) {
        return access->getAddrSpace() == LocalSpace || access->getAddrSpace() == PrivateSpace;
    });
}

// LLVM does not install the header with RISC-V's opcodes, but it tells their names.
std::pair<Unit, unsigned> unitAndLatency(const MachineInstr &instruction, const socl_target &target)
{
    const streamocl_core &core = target.core;
    if (instruction.mayLoad())
        return {Unit::LoadStore,
                readsLocalMemory(instruction) ? core.local_load_latency : core.global_load_latency};
    if (instruction.mayStore())
        return {Unit::LoadStore, 1};
    if (instruction.isInlineAsm())
        if (const auto *operation =
                operationOfAssembly(instruction.getOperand(0).getSymbolName(), target))
            return {Unit::Arithmetic, operation->latency};
    const StringRef name =
        instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
    auto isAnyOf = [&](std::initializer_list<StringRef> prefixes) {
        return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
    };
    if (isAnyOf({"MUL"}))
        return {Unit::Multiply, core.multiply_latency};
    if (isAnyOf({"DIV", "REM"}))
        return {Unit::Divide, core.divide_latency};
    if (isAnyOf({"FDIV", "FSQRT"}))
        return {Unit::FloatDivide, core.float_divide_latency};
    if (isAnyOf({"FADD", "FSUB", "FMUL", "FMADD", "FMSUB", "FNM", "FCVT"}))
        return {Unit::Float, core.float_latency};
    return {Unit::Arithmetic, core.arithmetic_latency};
}

class RunScheduler : public ScheduleDAGInstrs {
public:
    // `intervals` is null once registers have been allocated.
    RunScheduler(MachineFunction &function, const MachineLoopInfo &loops, AAResults &aliases,
                 LiveIntervals *intervals, const socl_target &target)
        : ScheduleDAGInstrs(function, &loops, intervals == nullptr), aliases(aliases),
          intervals(intervals), target(target)
    {
    }
    void scheduleBlock(MachineBasicBlock &block);
    void schedule() override;

private:
    void describeTasks(Run &run) const;
    void describeValues(Run &run);
    const DenseSet<Register> &registersInLoop();

    AAResults &aliases;
    LiveIntervals *intervals;
    const socl_target &target;
    DenseMap<const MachineLoop *, DenseSet<Register>> loopRegisters;
};

void RunScheduler::describeTasks(Run &run) const
{
    for (const SUnit &node : SUnits) {
        Task &task = run.tasks.emplace_back();
        std::tie(task.unit, task.latency) = unitAndLatency(*node.getInstr(), target);
        for (const SDep &edge : node.Succs)
            if (!edge.getSUnit()->isBoundaryNode())
                task.successors.push_back(
                    {edge.getSUnit()->NodeNum, edge.getKind() == SDep::Data ? task.latency : 0});
    }
}

// What the block's innermost loop does not touch can be spilled around it, at little cost.
const DenseSet<Register> &RunScheduler::registersInLoop()
{
    const MachineLoop *loop = MLI->getLoopFor(BB);
    const auto [entry, isNew] = loopRegisters.try_emplace(loop);
    if (isNew && loop)
        for (const MachineBasicBlock *block : loop->blocks())
            for (const MachineInstr &instruction : *block)
                for (const MachineOperand &operand : instruction.all_uses())
                    if (operand.getReg().isVirtual())
                        entry->second.insert(operand.getReg());
    return entry->second;
}

// A virtual register may be written several times, and holds a new value after each.
void RunScheduler::describeValues(Run &run)
{
    DenseMap<Register, unsigned> values;
    auto newValue = [&](Register holder) {
        values[holder] = run.readers.size();
        run.readers.push_back(0);
    };
    run.freeRegisters = usableRegisters + static_cast<int>(target.core.spill_registers);
    for (auto [node, task] : zip(SUnits, run.tasks)) {
        for (const MachineOperand &operand : node.getInstr()->all_uses()) {
            if (!operand.getReg().isVirtual() || operand.isUndef())
                continue;
            if (!values.contains(operand.getReg())) {
                newValue(operand.getReg());
                run.freeRegisters--;
            }
            if (const unsigned value = values[operand.getReg()]; !is_contained(task.reads, value)) {
                task.reads.push_back(value);
                run.readers[value]++;
            }
        }
        for (const MachineOperand &operand : node.getInstr()->all_defs()) {
            if (operand.getReg().isVirtual() && !operand.isDead()) {
                newValue(operand.getReg());
                task.writes++;
            }
        }
    }
    const SlotIndex after = intervals->getInstructionIndex(*SUnits.back().getInstr()).getDeadSlot();
    auto outlives = [&](Register holder) { return intervals->getInterval(holder).liveAt(after); };
    for (const auto &[holder, value] : values)
        run.readers[value] += outlives(holder) ? 1 : 0;
    for (const Register holder : registersInLoop())
        run.freeRegisters -= !values.contains(holder) && outlives(holder) ? 1 : 0;
}

void RunScheduler::schedule()
{
    buildSchedGraph(&aliases);
    Run run;
    describeTasks(run);
    if (intervals)
        describeValues(run);
    MachineBasicBlock::iterator place = RegionBegin;
    for (const unsigned index : orderTasks(run, target.core)) {
        MachineInstr &instruction = *SUnits[index].getInstr();
        if (&instruction == &*place) {
            ++place;
            continue;
        }
        BB->splice(place, BB, &instruction);
        if (intervals)
            intervals->handleMove(instruction, true);
    }
}

void RunScheduler::scheduleBlock(MachineBasicBlock &block)
{
    auto isBoundary = [&](const MachineInstr &instruction) {
        return instruction.isCall() || instruction.isDebugOrPseudoInstr() ||
               TII->isSchedulingBoundary(instruction, &block, MF);
    };
    startBlock(&block);
    for (MachineBasicBlock::iterator last = block.begin(); last != block.end();) {
        const MachineBasicBlock::iterator first = last;
        unsigned length = 0;
        for (; last != block.end() && !isBoundary(*last) && length < longestRun; ++last)
            length++;
        if (length == 0)
            ++last;
        if (length < 2)
            continue;
        enterRegion(&block, first, last, length);
        schedule();
        exitRegion();
    }
    finishBlock();
    if (!intervals)
        fixupKills(block);
}

template <bool Allocated> class SchedulingPass : public MachineFunctionPass {
public:
    explicit SchedulingPass(const socl_target &target)
        : MachineFunctionPass(identity), target(target)
    {
    }
    StringRef getPassName() const override { return "Scheduling for the described core"; }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.setPreservesCFG();
        usage.addRequired<MachineLoopInfoWrapperPass>().addRequired<AAResultsWrapperPass>();
        if (!Allocated) {
            usage.addRequired<LiveIntervalsWrapperPass>().addPreserved<LiveIntervalsWrapperPass>();
            usage.addPreserved<SlotIndexesWrapperPass>();
        }
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        RunScheduler scheduler(
            function, getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
            getAnalysis<AAResultsWrapperPass>().getAAResults(),
            Allocated ? nullptr : &getAnalysis<LiveIntervalsWrapperPass>().getLIS(), target);
        for (MachineBasicBlock &block : function)
            scheduler.scheduleBlock(block);
        return true;
    }

private:
    static inline char identity = 0;
    const socl_target &target;
};

} // namespace

bool addCodeGeneration(legacy::PassManager &passes, TargetMachine &machine,
                       const socl_target &target, raw_pwrite_stream &stream)
{
    if (target.core.issue_width < 2 || machine.getOptLevel() == CodeGenOptLevel::None)
        return !machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile);

    // The steps of addPassesToEmitFile, which offers no way to the configuration.
    auto &generator = static_cast<compatible::CodeGenMachine &>(machine);
    TargetPassConfig *configuration = generator.createPassConfig(passes);
    auto *information = new MachineModuleInfoWrapperPass(&generator);
    passes.add(configuration);
    passes.add(information);
    configuration->setDisableVerify(true);
    configuration->substitutePass(&MachineSchedulerID, new SchedulingPass<false>(target));
    // Spill registers are renamed, so that the first order holds whatever is spilled.
    if (target.core.spill_registers == 0)
        configuration->insertPass(&MachineBlockPlacementID, new SchedulingPass<true>(target));
    if (configuration->addISelPasses())
        return false;
    configuration->addMachinePasses();
    configuration->setInitialized();
    return !generator.addAsmPrinter(passes, stream, nullptr, CodeGenFileType::ObjectFile,
                                    information->getMMI().getContext());
}

} // namespace socl
