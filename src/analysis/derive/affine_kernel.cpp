#include "analysis/derive/affine_kernel.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace socl::analysis {
namespace {

// Polly's time grows fast with these. Beyond them it is not worth asking.
constexpr size_t maxSourceBlocks = 1000;
constexpr size_t maxSymbols = 48;
constexpr size_t maxComparisons = 48;
constexpr size_t maxSubscripts = 256;

// Any other condition is a parameter of one bit. So is an equality that is fixed for the launch,
// since its negation would cut every set in two.
bool isComparison(const Node &node)
{
    return node.op == Op::SignedLess || node.op == Op::UnsignedLess ||
           (node.op == Op::Equal && node.varies);
}

class Builder {
public:
    Builder(PreparedKernel &prepared, Translator &source, ArrayRef<MemoryAccess> all)
        : kernel(prepared), translator(source), graph(source.graph), accesses(all)
    {
        for (const auto &[index, access] : enumerate(accesses)) {
            BasicBlock *block = access.instruction->getParent();
            accessesIn[block].push_back(index);
            for (const Loop *loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop())
                modesIn[loop] |= access.mode;
        }
    }

    std::optional<AffineKernel> run()
    {
        result.module = std::make_unique<Module>("affine", context);
        SmallVector<Type *> types(maxSymbols, integer);
        types.push_back(PointerType::get(context, 0));
        result.function =
            Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                             GlobalValue::ExternalLinkage, "affine", *result.module);
        BasicBlock *entry = newBlock();
        end = newBlock();
        IRBuilder<>(end).CreateRetVoid();
        IRBuilder<>(entry).CreateBr(enter(&kernel.function.getEntryBlock()));
        if (isTooLarge() || result.accesses.empty())
            return std::nullopt;
        return std::move(result);
    }

private:
    using Kind = AffineKernel::Symbol::Kind;
    using Targets = SmallSetVector<BasicBlock *, 2>;

    struct Place {
        Nest nest;
        SmallVector<NodeId, 3> counters;
        BasicBlock *latch = nullptr; // of the innermost loop, if that is counted
    };

    bool isTooLarge() const
    {
        return result.symbols.size() > maxSymbols || comparisons > maxComparisons ||
               subscripts > maxSubscripts;
    }

    BasicBlock *newBlock() { return BasicBlock::Create(context, "", result.function); }

    size_t record(BasicBlock *block, const Loop *loop, bool isHeader = false)
    {
        const Place &place = places[loop];
        result.blocks.push_back(
            {block, loop, place.counters, place.nest.cut != 0, isHeader, graph.truth(true)});
        return result.blocks.size() - 1;
    }

    Value *newSymbol(Kind kind, NodeId node, const Loop *loop)
    {
        result.symbols.push_back({kind, node, loop});
        return result.function->getArg(std::min(result.symbols.size(), maxSymbols) - 1);
    }

    Value *emit(IRBuilder<> &builder, const Affine &sum)
    {
        Value *total = builder.getInt64(sum.constant);
        for (const auto &[symbol, factor] : sum.factors) {
            Value *&value = values[symbol];
            if (!value)
                value = newSymbol(Kind::Parameter, symbol, nullptr);
            total = builder.CreateAdd(total, builder.CreateMul(value, builder.getInt64(factor)));
        }
        return total;
    }

    // Both sides of a comparison, or the value of any other condition and zero.
    std::optional<std::pair<Affine, Affine>> sidesOf(NodeId id, Nest nest, NodeId &fits)
    {
        const Node node = graph[id];
        const bool compares = isComparison(node);
        const bool isSigned = compares && node.op != Op::UnsignedLess;
        NodeId both = fits;
        const auto a = compares ? forms.affine(node.a, isSigned, nest, both) : Affine();
        const auto b = forms.affine(compares ? node.b : id, isSigned, nest, both);
        if (!a || !b)
            return std::nullopt;
        fits = both;
        return std::pair(*a, *b);
    }

    bool isAffine(NodeId id, Nest nest, size_t &budget)
    {
        const Node node = graph[id];
        if (node.op == Op::Not)
            return isAffine(node.a, nest, budget);
        if (node.op == Op::Both || node.op == Op::Either)
            return isAffine(node.a, nest, budget) && isAffine(node.b, nest, budget);
        NodeId fits = graph.truth(true);
        return budget-- > 0 && sidesOf(id, nest, fits);
    }

    Value *emitCondition(IRBuilder<> &builder, NodeId id, bool holds, size_t block)
    {
        const Node node = graph[id];
        if (node.op == Op::Constant || isTooLarge())
            return builder.getInt1((node.value != 0) == holds);
        if (node.op == Op::Not)
            return emitCondition(builder, node.a, !holds, block);
        if (node.op == Op::Both || node.op == Op::Either) {
            Value *a = emitCondition(builder, node.a, holds, block);
            Value *b = emitCondition(builder, node.b, holds, block);
            return (node.op == Op::Both) == holds ? builder.CreateAnd(a, b)
                                                  : builder.CreateOr(a, b);
        }
        comparisons++;
        const auto compare = [&](CmpInst::Predicate order, Value *a, Value *b) {
            return builder.CreateICmp(holds ? order : CmpInst::getInversePredicate(order), a, b);
        };
        const Loop *loop = result.blocks[block].loop;
        if (const auto sides = sidesOf(id, places[loop].nest, result.blocks[block].context)) {
            Value *a = emit(builder, sides->first);
            Value *b = emit(builder, sides->second);
            return compare(node.op == Op::Equal && isComparison(node) ? CmpInst::ICMP_EQ
                                                                      : CmpInst::ICMP_SLT,
                           a, b);
        }
        // After a loop a node has the value of the last iteration, which is another choice.
        Value *&choice = choices[{id, loop}];
        if (!choice)
            choice = newSymbol(node.indirect ? Kind::ChoiceByData : Kind::OtherChoice, id, loop);
        return compare(CmpInst::ICMP_SLT, builder.getInt64(0), choice);
    }

    // Where the edge leads. Blocks that make no difference to any access are passed over.
    BasicBlock *follow(BasicBlock *from, BasicBlock *to)
    {
        const Loop *loop = loops.getLoopFor(to);
        if (!loops.isLoopHeader(to) || !loop->contains(from))
            return enter(to);
        return places[loop].latch ? places[loop].latch : leave(*loop);
    }

    Targets exitsOf(const Loop &loop)
    {
        SmallVector<Loop::Edge, 4> edges;
        loop.getExitEdges(edges);
        Targets targets;
        for (const auto &[from, to] : edges)
            targets.insert(follow(from, to));
        return targets;
    }

    // Goes to any of the loop's exits.
    BasicBlock *leave(const Loop &loop)
    {
        if (BasicBlock *known = leaving.lookup(&loop))
            return known;
        Targets targets = exitsOf(loop);
        BasicBlock *rest = targets.empty() ? end : targets.pop_back_val();
        for (BasicBlock *target : targets) {
            IRBuilder<> builder(newBlock());
            comparisons++;
            Value *choice = newSymbol(Kind::OtherChoice, 0, &loop);
            builder.CreateCondBr(builder.CreateICmpSGT(choice, builder.getInt64(0)), target, rest);
            rest = builder.GetInsertBlock();
        }
        return leaving[&loop] = rest;
    }

    BasicBlock *enter(BasicBlock *block)
    {
        if (BasicBlock *known = entering.lookup(block))
            return known;
        BasicBlock *start =
            loops.isLoopHeader(block) ? enterLoop(*loops.getLoopFor(block)) : copy(block);
        return entering[block] = start;
    }

    BasicBlock *enterLoop(const Loop &loop)
    {
        const uint32_t number = translator.numberOf(&loop);
        Place place = places[loop.getParentLoop()];
        const bool stores = (modesIn.lookup(&loop) & SOCL_WRITE) != 0;
        if (number >= distinctLoops || !loop.getLoopLatch() || modesIn.lookup(&loop) == 0 ||
            (place.nest.cut != 0 && !stores))
            return leave(loop);

        // Polly wants a loop to have one exit block.
        const Nest counted{place.nest.counted | loopBit(number), place.nest.cut};
        size_t budget = maxComparisons;
        if (exitsOf(loop).size() != 1 || !isAffine(translator.repeats(loop), counted, budget)) {
            place.nest.cut |= loopBit(number);
            place.latch = nullptr;
            places[&loop] = place;
            return stores ? copy(loop.getHeader()) : leave(loop);
        }

        BasicBlock *before = newBlock();
        BasicBlock *header = newBlock();
        place.nest = counted;
        place.counters.push_back(translator.counter(&loop));
        place.latch = newBlock();
        places[&loop] = place;
        IRBuilder<>(before).CreateBr(header);
        PHINode *counter = IRBuilder<>(header).CreatePHI(integer, 2);
        values[place.counters.back()] = counter;
        IRBuilder<> builder(place.latch);
        counter->addIncoming(builder.getInt64(0), before);
        counter->addIncoming(builder.CreateAdd(counter, builder.getInt64(1)), place.latch);
        builder.CreateBr(header);
        record(header, &loop, true);
        BasicBlock *body = copy(loop.getHeader());
        IRBuilder<>(header).CreateBr(body);
        return before;
    }

    // Returns null if the block has no access of which Polly could say anything.
    BasicBlock *copyAccesses(BasicBlock *source)
    {
        const Loop *loop = loops.getLoopFor(source);
        const Nest nest = places[loop].nest;
        IRBuilder<> builder(context);
        // Accesses share their equal subscripts, so the stores go first.
        std::map<Affine, Instruction *> made;
        SmallVector<size_t, 4> own = accessesIn.lookup(source);
        sort(own, [this](size_t a, size_t b) {
            return std::pair(accesses[a].mode == SOCL_READ, a) <
                   std::pair(accesses[b].mode == SOCL_READ, b);
        });
        size_t block = 0;
        for (const size_t index : own) {
            const MemoryAccess &access = accesses[index];
            const bool writes = (access.mode & SOCL_WRITE) != 0;
            if (isTooLarge() || (nest.cut != 0 && !writes))
                continue;
            AffineKernel::Access added{index, 0, {}, graph.truth(true)};
            const auto dimensions = forms.subscripts(
                translator.offset(access.pointer, access.args[0]), nest, added.context);
            if (!dimensions && (nest.cut != 0 || nest.counted == 0))
                continue;
            if (!builder.GetInsertBlock()) {
                builder.SetInsertPoint(newBlock());
                block = record(builder.GetInsertBlock(), loop);
            }
            added.block = block;
            for (size_t d = 0; dimensions && d < dimensions->size(); d++) {
                const Subscript &subscript = (*dimensions)[d];
                Instruction *&instruction = made[subscript.index];
                if (!instruction)
                    instruction = emitAccess(builder, subscript.index, writes);
                added.dimensions.emplace_back(subscript.stride, instruction);
            }
            result.accesses.push_back(std::move(added));
        }
        // Polly drops statements that write nothing.
        if (!made.empty() && none_of(*builder.GetInsertBlock(), IsaPred<StoreInst>))
            emitAccess(builder, {}, true);
        return builder.GetInsertBlock();
    }

    Instruction *emitAccess(IRBuilder<> &builder, const Affine &index, bool writes)
    {
        subscripts++;
        Value *address = builder.CreateGEP(builder.getInt8Ty(), result.function->getArg(maxSymbols),
                                           emit(builder, index));
        if (writes)
            return builder.CreateStore(builder.getInt8(0), address);
        return builder.CreateLoad(builder.getInt8Ty(), address);
    }

    BasicBlock *copy(BasicBlock *source)
    {
        // The successors that lead to each target.
        SmallMapVector<BasicBlock *, SmallSetVector<BasicBlock *, 2>, 2> targets;
        for (BasicBlock *next : successors(source)) {
            BasicBlock *target = follow(source, next);
            targets[target].insert(next);
        }
        BasicBlock *rest = targets.empty() ? end : targets.back().first;
        for (size_t i = 0; i + 1 < targets.size(); i++) {
            const auto &[target, ways] = targets.begin()[i];
            NodeId taken = graph.truth(false);
            for (BasicBlock *next : ways)
                taken = graph.either(taken, translator.branch(source, next));
            IRBuilder<> builder(newBlock());
            const size_t block = record(builder.GetInsertBlock(), loops.getLoopFor(source));
            builder.CreateCondBr(emitCondition(builder, taken, true, block), target, rest);
            rest = builder.GetInsertBlock();
        }
        BasicBlock *block = copyAccesses(source);
        if (block)
            IRBuilder<>(block).CreateBr(rest);
        return block ? block : rest;
    }

    PreparedKernel &kernel;
    Translator &translator;
    Graph &graph;
    ArrayRef<MemoryAccess> accesses;
    const LoopInfo &loops = kernel.get<LoopAnalysis>();
    LLVMContext &context = kernel.function.getContext();
    Type *integer = Type::getInt64Ty(context);
    Delineariser forms{graph};

    AffineKernel result{};
    BasicBlock *end = nullptr;
    size_t comparisons = 0, subscripts = 0;
    DenseMap<const BasicBlock *, SmallVector<size_t, 4>> accessesIn;
    DenseMap<const Loop *, uint32_t> modesIn;
    std::map<const Loop *, Place> places; // null is outside all loops
    DenseMap<const BasicBlock *, BasicBlock *> entering;
    DenseMap<const Loop *, BasicBlock *> leaving;
    std::map<NodeId, Value *> values; // of the symbols
    std::map<std::pair<NodeId, const Loop *>, Value *> choices;
};

} // namespace

std::optional<AffineKernel> buildAffineKernel(PreparedKernel &kernel, Translator &translator,
                                              ArrayRef<MemoryAccess> accesses)
{
    if (!translator.reducible || kernel.function.size() > maxSourceBlocks)
        return std::nullopt;
    return Builder(kernel, translator, accesses).run();
}

} // namespace socl::analysis
