// A variable may end up on the stack or anywhere in scratch memory, at an address that differs
// between work-items. So whenever a work-item starts or goes on, it fills in a table on the entry
// point's stack, and the descriptions lead through that:
//
//     global id [3], local id [3], group id [3], the address of each variable
#include "compiler/backend/debug/variables.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral idNames[] = {"__global_id", "__local_id", "__group_id"};
constexpr uint64_t dimensions = 3;
constexpr uint64_t idSlots = std::size(idNames) * dimensions;
constexpr uint64_t slotBytes = sizeof(uint64_t);

using Records = ArrayRef<DbgVariableRecord *>;

// Null unless the variable lies in one place throughout.
Value *fixedAddress(Records records)
{
    DbgVariableRecord &first = *records[0];
    if (!first.isDbgDeclare() || first.isKillLocation() || first.getExpression()->isFragment() ||
        any_of(records, [&](const auto *other) { return !other->isEquivalentTo(first); }))
        return nullptr;
    Value *address = first.getVariableLocationOp(0)->stripPointerCasts();
    return isa<AllocaInst, Argument, GlobalVariable>(address) ? address : nullptr;
}

uint64_t firstBit(const DbgVariableRecord &record)
{
    const auto fragment = record.getExpression()->getFragmentInfo();
    return fragment ? fragment->OffsetInBits : 0;
}

Instruction &instructionAfter(DbgVariableRecord &record)
{
    return *record.getMarker()->MarkedInstr;
}

bool isStorable(DbgVariableRecord &record, uint64_t variableBits, const DominatorTree &tree)
{
    const DIExpression &path = *record.getExpression();
    if (!record.isDbgValue() || record.hasArgList() || record.isKillLocation() ||
        (path.getNumElements() != 0 && path.getElement(0) != dwarf::DW_OP_LLVM_fragment))
        return false;
    const Value *value = record.getVariableLocationOp(0);
    const Instruction &next = instructionAfter(record);
    const uint64_t bits = next.getDataLayout().getTypeStoreSizeInBits(value->getType());
    return firstBit(record) % CHAR_BIT == 0 && firstBit(record) + bits <= variableBits &&
           !isa<PHINode>(next) && tree.dominates(value, &next);
}

// The kernel's first line must not begin until its arguments can be seen.
void extendPrologue(Instruction &end)
{
    for (Instruction &instruction : instructions(*end.getFunction())) {
        if (&instruction == &end)
            return;
        instruction.setDebugLoc({});
    }
}

// For a variable that the front end has left in registers: stores each of its values in memory.
// Null if one of them is lost, since the debugger would then show the one before.
Value *makeHome(Records records, const DominatorTree &tree)
{
    const DILocalVariable &source = *records[0]->getVariable();
    const uint64_t bits = source.getSizeInBits().value_or(0);
    if (!all_of(records, [&](auto *record) { return isStorable(*record, bits, tree); }))
        return nullptr;
    if (source.isParameter() && !records[0]->getDebugLoc().getInlinedAt())
        extendPrologue(instructionAfter(*records[0]));
    BasicBlock &entry = *tree.getRoot();
    Type *bytes = ArrayType::get(Type::getInt8Ty(entry.getContext()), divideCeil(bits, CHAR_BIT));
    auto *home = new AllocaInst(bytes, 0, "", entry.begin());
    for (DbgVariableRecord *record : records) {
        IRBuilder<> builder(&instructionAfter(*record));
        builder.SetCurrentDebugLocation({});
        builder.CreateAlignedStore(
            record->getVariableLocationOp(0),
            builder.CreateConstGEP1_64(builder.getInt8Ty(), home, firstBit(*record) / CHAR_BIT),
            Align(1));
    }
    return home;
}

// All threads have the same buffer, so these can stay global, and be seen from every frame.
void publishProgramVariables(IRBuilder<> &builder, Value *buffer)
{
    Module &module = *builder.GetInsertBlock()->getModule();
    auto *pointer =
        new GlobalVariable(module, buffer->getType(), false, GlobalValue::InternalLinkage,
                           Constant::getNullValue(buffer->getType()), "variables");
    builder.CreateStore(buffer, pointer);
    for (const DICompileUnit *unit : module.debug_compile_units())
        for (DIGlobalVariableExpression *description : unit->getGlobalVariables())
            if (description->getExpression()->startsWithDeref())
                pointer->addDebugInfo(description);
}

// The kernel, and each call that was inlined in it.
SetVector<std::pair<DISubprogram *, DILocation *>> framesOf(Function &entry)
{
    SetVector<std::pair<DISubprogram *, DILocation *>> frames;
    for (const Instruction &instruction : instructions(entry))
        for (const DILocation *place = instruction.getDebugLoc();
             place && frames.insert({place->getScope()->getSubprogram(), place->getInlinedAt()});)
            place = place->getInlinedAt();
    return frames;
}

} // namespace

void Variables::collect(Function &item)
{
    MapVector<std::pair<DILocalVariable *, DILocation *>, SmallVector<DbgVariableRecord *, 1>> all;
    for (Instruction &instruction : instructions(item))
        for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
            all[{record.getVariable(), record.getDebugLoc().getInlinedAt()}].push_back(&record);

    const DominatorTree tree(item);
    for (const auto &[identity, records] : all) {
        const DILocation *place = records[0]->getDebugLoc();
        if (Value *address = fixedAddress(records))
            variables.push_back({identity.first, place, records[0]->getExpression(), address});
        else if (Value *home = makeHome(records, tree))
            variables.push_back(
                {identity.first, place, DIExpression::get(item.getContext(), {}), home});
    }
    for (Instruction &instruction : instructions(item)) {
        instruction.dropDbgRecords();
        // Such as the copying of a structure, with which a call would begin before its arguments.
        if (instruction.getDebugLoc() && instruction.getDebugLoc().getLine() == 0)
            instruction.setDebugLoc({});
    }
}

void Variables::publish(Instruction &start, const Compilation &compilation)
{
    Function &item = *start.getFunction();
    IRBuilder<> builder(&start);
    builder.SetCurrentDebugLocation({});
    Type *type = ArrayType::get(builder.getInt64Ty(), idSlots + variables.size());
    table = new GlobalVariable(*item.getParent(), type, false, GlobalValue::ExternalLinkage,
                               nullptr, "table");
    auto put = [&](uint64_t slot, Value *value) {
        builder.CreateStore(value, builder.CreateConstInBoundsGEP2_64(type, table, 0, slot));
    };
    // The loop nest works out the last two only for a kernel that asks for them.
    for (unsigned d = 0; d < dimensions; d++) {
        Value *position = builder.CreateSub(param(item, GlobalId, d), param(item, GlobalOffset, d));
        put(d, param(item, GlobalId, d));
        put(dimensions + d, builder.CreateURem(position, param(item, LocalSize, d)));
        put((2 * dimensions) + d, builder.CreateUDiv(position, param(item, LocalSize, d)));
    }
    for (const auto &[i, variable] : enumerate(variables))
        put(idSlots + i, variable.address);
    for (unsigned i = 0; i < compilation.info.arg_count; i++)
        if (compilation.info.args[i].role == SOCL_ROLE_VARIABLES)
            publishProgramVariables(builder, param(item, FirstArgument, i));
}

void Variables::declare(Function &entry) const
{
    LLVMContext &context = entry.getContext();
    BasicBlock &start = entry.getEntryBlock();
    auto *memory = new AllocaInst(table->getValueType(), 0, "", start.begin());
    Constant *root = table;
    convertUsersOfConstantsToInstructions(root);
    table->removeDeadConstantUsers();
    table->replaceAllUsesWith(memory);
    table->eraseFromParent();

    auto add = [&](DILocalVariable *source, const DILocation *place, ArrayRef<uint64_t> path) {
        start.insertDbgRecordBefore(DbgVariableRecord::createDVRDeclare(
                                        memory, source, DIExpression::get(context, path), place),
                                    start.getTerminator()->getIterator());
    };
    for (const auto &[i, variable] : enumerate(variables)) {
        SmallVector<uint64_t> path{dwarf::DW_OP_plus_uconst, (idSlots + i) * slotBytes,
                                   dwarf::DW_OP_deref};
        append_range(path, variable.path->getElements());
        add(variable.source, variable.place, path);
    }

    // gdb looks for a name only in the innermost frame, so each gets the ids.
    DIBuilder builder(*entry.getParent());
    constexpr uint64_t slotBits = slotBytes * CHAR_BIT;
    DIType *triple = builder.createArrayType(
        dimensions * slotBits, 0,
        builder.createBasicType("unsigned long", slotBits, dwarf::DW_ATE_unsigned),
        builder.getOrCreateArray({builder.getOrCreateSubrange(0, dimensions)}));
    for (const auto &[function, call] : framesOf(entry))
        for (const auto &[i, name] : enumerate(idNames))
            add(builder.createAutoVariable(function, name, function->getFile(), function->getLine(),
                                           triple, false, DINode::FlagArtificial),
                DILocation::get(context, function->getLine(), 0, function, call),
                {dwarf::DW_OP_plus_uconst, i * dimensions * slotBytes});
}

} // namespace socl
